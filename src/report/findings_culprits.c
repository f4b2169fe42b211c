/* The findings that say whose work made the others wait. */

#include <string.h>

#include "analysis/activities.h"
#include "analysis/functions.h"
#include "analysis/slow_host.h"
#include "analysis/stand_ins.h"
#include "report/figures.h"
#include "report/findings.h"
#include "report/labels.h"
#include "report/text_causes.h"

#define MOST_CULPRITS 3
#define LEAST_SAMPLES 10
#define LEAST_QUEUED_SHARE 0.7

static const json_t *row_of_function(const json_t *root, const char *name)
{
    size_t index;
    json_t *row;
    json_array_foreach (json_at(root, "functions"), index, row)
        if (strcmp(json_text_at(row, "name"), name) == 0)
            return row;
    return NULL;
}

/* How much longer the blamed ranks spend in the function than the others, on average. */
static double extra_seconds(const struct findings *findings, const json_t *culprit)
{
    const char *name = json_text_at(culprit, "function");
    const json_t *function = row_of_function(findings->root, name);
    const json_t *ranks = json_at(culprit, "ranks");
    const double count = (double)json_array_size(ranks);
    double own_s = 0;
    size_t index;
    json_t *rank;
    json_array_foreach (ranks, index, rank) {
        struct tally_row names = {.kind = TALLY_RANK_ACTIVITIES, .name = name};
        names.number = (uint64_t)json_integer_value(rank);
        const struct tally_row *row = tally_find(&findings->summary->causes, names);
        own_s += row ? (double)row->total_ns / (double)NS_PER_S : 0;
    }
    /* What has no samples on these ranks may be what the others have under its name. */
    if (!function || count >= findings->ranks || strcmp(name, NAME_UNSAMPLED) == 0)
        return 0;
    return own_s / count - (json_number_at(function, "self_s") - own_s) / (findings->ranks - count);
}

/* Whether these ranks' time off the CPU was mostly spent waiting for a core. */
static bool lack_cores(const struct findings *findings, const json_t *ranks)
{
    double queued_s = 0;
    double off_cpu_s = 0;
    size_t index;
    json_t *number;
    json_array_foreach (ranks, index, number) {
        const json_t *rank =
            json_array_get(json_at(findings->root, "ranks"), (size_t)json_integer_value(number));
        queued_s += json_number_at(rank, "queued_s");
        off_cpu_s += json_number_at(rank, "off_cpu_s");
    }
    return queued_s > LEAST_QUEUED_SHARE * off_cpu_s;
}

static void put_activity(struct findings *findings, const json_t *culprit)
{
    const char *name = json_text_at(culprit, "function");
    const json_t *function = row_of_function(findings->root, name);
    struct buffer *text = &findings->text;
    if (strcmp(name, NAME_OFF_CPU) == 0)
        buffer_format(text, "off the CPU (%s)",
                      lack_cores(findings, json_at(culprit, "ranks"))
                          ? "ready to run, while something else has the core"
                          : "asleep, in I/O, or waiting for a child process");
    else if (strcmp(name, NAME_UNSAMPLED) == 0 ||
             (json_at(function, "module") && json_number_at(function, "samples") < LEAST_SAMPLES))
        buffer_format(text, "in code that has too few samples to be named");
    else {
        buffer_format(text, "in %s", function_label(culprit, &findings->pool));
        return;
    }
    if (json_at(culprit, "region"))
        buffer_format(text, " in region %s", json_text_at(culprit, "region"));
}

/* Whether the ranks' loads are too even, over the whole run, to be why they wait. */
static bool work_by_turns(const struct findings *findings, double saving_s)
{
    const json_t *efficiency = json_at(findings->root, "efficiency");
    const double uneven =
        json_number_at(efficiency, "communication") - json_number_at(efficiency, "parallel");
    return efficiency && findings->workers <= findings->ranks &&
           uneven * findings->wall_s < saving_s / 2;
}

static void put_remedy(struct findings *findings, const json_t *culprit, double saving_s)
{
    const struct figure saving = figure_duration(saving_s);
    if (strcmp(json_text_at(culprit, "function"), NAME_OFF_CPU) == 0 &&
        lack_cores(findings, json_at(culprit, "ranks")))
        buffer_format(
            &findings->text,
            " Keeping other ranks and processes off each rank's core would save about %s.",
            saving.text);
    else if (work_by_turns(findings, saving_s))
        buffer_format(&findings->text,
                      " The ranks work by turns, and their total loads are about even. Doing this "
                      "on all of them at once, or overlapping it, would save up to %s.",
                      saving.text);
    else
        buffer_format(&findings->text, " Balancing it would save about %s.", saving.text);
}

static void add_culprit(struct findings *findings, const json_t *culprit, double saving_s)
{
    struct buffer *text = &findings->text;
    const json_t *ranks = json_at(culprit, "ranks");
    const bool one = json_array_size(ranks) == 1;
    const double extra_s = extra_seconds(findings, culprit);
    put_ranks(ranks, "Rank", text);
    buffer_format(text, " cause%s %.0f%% of the waiting: %s ", one ? "s" : "",
                  100 * json_number_at(culprit, "ranks_caused_wait_s") / findings->wait_s,
                  one ? "it" : "they");
    if (extra_s > saving_s / 2)
        buffer_format(text, "spend%s %s more than the others ", one ? "s" : "",
                      figure_duration(extra_s).text);
    else
        buffer_format(text,
                      one ? "is late because of time " : "are late in turn, because of time ");
    put_activity(findings, culprit);
    buffer_format(text, ".");
    const json_t *site = json_at(culprit, "waiting_in");
    const char *place = place_label(site, &findings->pool);
    if (json_at(site, "call"))
        buffer_format(text, " %s in %s%s%s%s.",
                      (double)json_array_size(ranks) < findings->ranks ? "The others wait"
                                                                       : "They wait for each other",
                      json_text_at(site, "call"), *place ? " (" : "", place, *place ? ")" : "");
    put_remedy(findings, culprit, saving_s);
    add_finding(findings, saving_s, json_text_at(culprit, "function"), culprit);
}

/* Time in MPI calls and in the profiler cannot be moved to other ranks. */
static bool can_be_balanced(const char *name)
{
    if (name[0] == '[')
        return strcmp(name, NAME_OFF_CPU) == 0 || strcmp(name, NAME_UNSAMPLED) == 0 ||
               strstr(name, " runtime]");
    return strncmp(name, "MPI_", strlen("MPI_")) != 0;
}

/* Work that is spread evenly takes the waiting that it caused from every rank in equal parts. */
void add_culprits(struct findings *findings)
{
    const double least_s = LEAST_SAVING_SHARE * findings->wall_s;
    const struct slow_host host = find_slow_host(findings->summary);
    double saving_s = (double)host.caused_wait_ns / (double)NS_PER_S / findings->workers;
    if (host.name && saving_s > least_s) {
        buffer_format(
            &findings->text,
            "The ranks on %s%s%s%s cause %.0f%% of the waiting: every main function takes at "
            "least %.1f times as long there. Either the hardware is slow, or its ranks "
            "have more of all work. Evening it out would save about %s.",
            *host.socket ? "socket " : "", host.socket, *host.socket ? " of " : "", host.name,
            100 * saving_s * findings->workers / findings->wait_s, host.factor,
            figure_duration(saving_s).text);
        add_finding(findings, saving_s, host.name,
                    json_array_get(json_at(findings->root, "blame"), 0));
        return;
    }
    for (size_t i = 0; i < MOST_CULPRITS; i++) {
        const json_t *culprit = json_array_get(json_at(findings->root, "blame"), i);
        saving_s = json_number_at(culprit, "caused_wait_s") / findings->workers;
        if (saving_s > least_s && can_be_balanced(json_text_at(culprit, "function")))
            add_culprit(findings, culprit, saving_s);
    }
}
