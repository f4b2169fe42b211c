/* The findings that say whose work made the others wait. */

#include <math.h>
#include <string.h>

#include "analysis/blame/activities.h"
#include "analysis/model/stand_ins.h"
#include "analysis/profile/crowding.h"
#include "analysis/profile/functions.h"
#include "analysis/profile/slow_host.h"
#include "output/common/figures.h"
#include "output/common/sentences.h"
#include "output/report/findings.h"
#include "output/report/labels.h"

#define MAX_CULPRITS 3
#define MIN_SAMPLES 10
#define MIN_QUEUED_SHARE 0.7
#define MIN_SHARE_OF_RANK 0.5     /* Of all waiting, for a finding about a rank as a whole. */
#define MAX_SHARE_OF_FUNCTION 0.4 /* Of that rank's, or the function is the finding. */

static const struct function_summary *row_of_function(const struct run_summary *summary,
                                                      const char *name)
{
    LIST_EACH (row, summary->functions)
        if (strcmp(row->code.function, name) == 0)
            return row;
    return NULL;
}

/* How much longer the blamed ranks spend in the function than the others, on average. */
static double extra_seconds(const struct findings *findings, const struct blame_summary *culprit)
{
    const char *name = culprit->code.function;
    const struct function_summary *function = row_of_function(findings->summary, name);

    const double count = (double)culprit->ranks.count;
    double own_s = 0;
    LIST_EACH (rank, culprit->ranks) {
        struct profile_row names = {.kind = ROW_RANK_ACTIVITIES, .name = name};
        names.rank = (uint64_t)*rank;
        const struct profile_row *row = profile_table_find(&findings->facts->causes, names);
        own_s += row ? (double)row->total_ns / (double)NS_PER_S : 0;
    }
    /* What has no samples on these ranks may be what the others have under its name. */
    if (!function || count >= findings->ranks || strcmp(name, NAME_UNSAMPLED) == 0)
        return 0;
    return own_s / count - (function->self_s - own_s) / (findings->ranks - count);
}

/* The part of these ranks' time off the CPU that was spent waiting for a core. */
static double queued_share(const struct findings *findings, rank_list ranks)
{
    double queued_ns = 0;
    double off_cpu_ns = 0;
    LIST_EACH (number, ranks) {
        const struct rank_row *rank = array_at(&findings->facts->ranks, (size_t)*number);
        queued_ns += (double)rank->queued_ns;
        off_cpu_ns += (double)rank->off_cpu_ns;
    }
    return off_cpu_ns > 0 ? queued_ns / off_cpu_ns : 0;
}

static const char *why_off_cpu(double queued)
{
    if (queued > MIN_QUEUED_SHARE)
        return "ready to run, while something else has the core";
    return queued > 1 - MIN_QUEUED_SHARE ? "partly waiting for a core, partly asleep or in I/O"
                                         : "asleep, in I/O, or waiting for a child process";
}

/* The row of the first rank that is blamed. */
static const struct rank_row *first_rank(const struct findings *findings,
                                         const struct blame_summary *culprit)
{
    return array_at(&findings->facts->ranks,
                    culprit->ranks.count ? (size_t)culprit->ranks.rows[0] : 0);
}

static void put_activity(struct findings *findings, const struct blame_summary *culprit)
{
    const char *name = culprit->code.function;
    const struct function_summary *function = row_of_function(findings->summary, name);
    struct buffer *text = &findings->text;
    if (strcmp(name, NAME_OFF_CPU) == 0)
        buffer_format(text, "off the CPU (%s)",
                      why_off_cpu(queued_share(findings, culprit->ranks)));
    else if (!first_rank(findings, culprit)->sampled)
        buffer_format(text, "in code that has no names, since the sampler was off");
    else if (strcmp(name, NAME_UNSAMPLED) == 0 ||
             (function && function->module && function->samples < MIN_SAMPLES))
        buffer_format(text, "in code that has too few samples to be named");
    else {
        buffer_format(text, "in %s", function_label(&culprit->code, &findings->pool));
        return;
    }
    if (culprit->region)
        buffer_format(text, " in region %s", culprit->region);
}

/* Whether the ranks' loads are too even, over the whole run, to be why they wait. */
static bool work_by_turns(const struct findings *findings, double saving_s)
{
    const struct pop_factors *efficiency = &findings->summary->efficiency.factors;
    const double uneven = efficiency->communication - efficiency->parallel;
    return findings->summary->efficiency.known && findings->workers <= findings->ranks &&
           uneven * findings->wall_s < saving_s / 2;
}

static void put_remedy(struct findings *findings, const struct blame_summary *culprit,
                       double saving_s)
{
    const struct figure saving = figure_duration(saving_s);
    const bool lacks_core = strcmp(culprit->code.function, NAME_OFF_CPU) == 0 &&
                            queued_share(findings, culprit->ranks) > MIN_QUEUED_SHARE;
    if (threads_are_crowded(first_rank(findings, culprit)) &&
        (lacks_core || work_by_turns(findings, saving_s)))
        buffer_format(&findings->text, " A core for each thread would save up to %s.", saving.text);
    else if (lacks_core)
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

static void add_culprit(struct findings *findings, const struct blame_summary *culprit,
                        double saving_s)
{
    struct buffer *text = &findings->text;

    const bool one = culprit->ranks.count == 1;
    const double extra_s = extra_seconds(findings, culprit);
    put_ranks(culprit->ranks, "Rank", text);
    buffer_format(text, " cause%s %.0f%% of the waiting: %s ", one ? "s" : "",
                  100 * culprit->ranks_caused_wait_s / findings->wait_s, one ? "it" : "they");
    if (extra_s > saving_s / 2)
        buffer_format(text, "spend%s %s more than the others ", one ? "s" : "",
                      figure_duration(extra_s).text);
    else
        buffer_format(text,
                      one ? "is late because of time " : "are late in turn, because of time ");
    put_activity(findings, culprit);
    buffer_format(text, ".");
    const struct call_place *site = &culprit->waiting_in;
    const char *place = place_label(&site->code, &findings->pool);
    if (site->call)
        buffer_format(text, " %s in %s%s%s%s.",
                      (double)culprit->ranks.count < findings->ranks ? "The others wait"
                                                                     : "They wait for each other",
                      site->call, *place ? " (" : "", place, *place ? ")" : "");
    put_remedy(findings, culprit, saving_s);
    add_finding(findings, saving_s, culprit->code.function, culprit);
}

/* Time in MPI calls and in the profiler cannot be moved to other ranks. */
static bool can_be_balanced(const char *name)
{
    if (name[0] == '[')
        return strcmp(name, NAME_OFF_CPU) == 0 || strcmp(name, NAME_UNSAMPLED) == 0 ||
               strstr(name, " runtime]");
    return strncmp(name, "MPI_", strlen("MPI_")) != 0;
}

static bool is_own_work(const char *name)
{
    return strcmp(name, NAME_OTHER) == 0 ||
           (can_be_balanced(name) && strcmp(name, NAME_OFF_CPU) != 0);
}

/* The rank whose work causes the most waiting. total_ns is that, and max_ns the most that one of
 * its functions causes. */
static struct profile_row max_blamed_rank(const struct run_facts *facts)
{
    struct profile_table sums; /* By rank, and by rank and function. */
    struct profile_row worst = {0};
    profile_table_init(&sums);
    PROFILE_ROWS_EACH (row, &facts->causes, ROW_BLAME) {
        struct profile_row part = {.kind = ROW_WAIT_RANKS, .rank = row->rank};
        part.total_ns = is_own_work(row->name) ? row->total_ns : 0;
        profile_table_add(&sums, part);
        part.kind = ROW_BLAME;
        part.name = row->name;
        profile_table_add(&sums, part);
    }
    PROFILE_ROWS_EACH (row, &sums, ROW_WAIT_RANKS)
        if (row->total_ns > worst.total_ns)
            worst = (struct profile_row){.rank = row->rank, .total_ns = row->total_ns};
    PROFILE_ROWS_EACH (row, &sums, ROW_BLAME)
        if (row->rank == worst.rank && strcmp(row->name, NAME_OTHER) != 0)
            worst.max_ns = MAX(worst.max_ns, row->total_ns);
    profile_table_free(&sums);
    return worst;
}

static bool is_work_of(const struct blame_summary *culprit, uint64_t rank)
{

    return culprit->ranks.count == 1 && is_own_work(culprit->code.function) &&
           (uint64_t)culprit->ranks.rows[0] == rank;
}

/* For a rank that has more of all work, such as an interpreter's, where any one function would
 * understate it. Returns whether there is one. */
static bool add_loaded_rank(struct findings *findings, const struct profile_row *worst)
{
    const double caused_s = (double)worst->total_ns / (double)NS_PER_S;
    const double saving_s = caused_s / findings->workers;
    if (caused_s < MIN_SHARE_OF_RANK * findings->wait_s ||
        (double)worst->max_ns > MAX_SHARE_OF_FUNCTION * (double)worst->total_ns ||
        saving_s <= MIN_SAVING_SHARE * findings->wall_s || work_by_turns(findings, saving_s))
        return false;
    LIST_EACH (culprit, findings->summary->blame) {
        if (!is_work_of(culprit, worst->rank))
            continue;
        buffer_format(&findings->text,
                      "Rank %ju causes %.0f%% of the waiting: it has more work than the others, "
                      "spread over many functions, none of which causes over %.0f%%. Balancing it "
                      "would save about %s.",
                      (uintmax_t)worst->rank, 100 * caused_s / findings->wait_s,
                      ceil(100 * (double)worst->max_ns / (double)NS_PER_S / findings->wait_s),
                      figure_duration(saving_s).text);
        add_finding(findings, saving_s, NULL, culprit);
        return true;
    }
    return false;
}

/* Work that is spread evenly takes the waiting that it caused from every rank in equal parts. */
void add_culprits(struct findings *findings)
{
    const double min_s = MIN_SAVING_SHARE * findings->wall_s;
    const struct slow_host host = find_slow_host(findings->facts);
    double saving_s = (double)host.caused_wait_ns / (double)NS_PER_S / findings->workers;
    if (host.name && saving_s > min_s) {
        buffer_format(
            &findings->text,
            "The ranks on %s%s%s%s cause %.0f%% of the waiting: every main function takes at "
            "least %.1f times as long there. Either the hardware is slow, or its ranks "
            "have more of all work. Evening it out would save about %s.",
            *host.socket ? "socket " : "", host.socket, *host.socket ? " of " : "", host.name,
            100 * saving_s * findings->workers / findings->wait_s, host.factor,
            figure_duration(saving_s).text);
        add_finding(findings, saving_s, host.name,
                    findings->summary->blame.count ? findings->summary->blame.rows : NULL);
        return;
    }
    const struct profile_row worst = max_blamed_rank(findings->facts);
    const bool is_loaded = add_loaded_rank(findings, &worst);
    for (size_t i = 0; i < MIN(findings->summary->blame.count, MAX_CULPRITS); i++) {
        const struct blame_summary *culprit = &findings->summary->blame.rows[i];
        saving_s = culprit->caused_wait_s / findings->workers;
        if (saving_s > min_s && can_be_balanced(culprit->code.function) &&
            !(is_loaded && is_work_of(culprit, worst.rank)))
            add_culprit(findings, culprit, saving_s);
    }
}
