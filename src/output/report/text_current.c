/* report_current_calls: threads that are at the same place share a row. */

#include <string.h>

#include "analysis/engine/sorter.h"
#include "output/report/figures.h"
#include "output/report/grid.h"
#include "output/report/labels.h"
#include "output/report/text_live.h"
#include "util/common.h"
#include "util/hash.h"
#include "util/ranges.h"

#define MAX_RANGES 4

/* Peers or tags. */
struct numbers {
    struct array set;
    bool any;
};

struct span_of {
    double least, most;
    bool known;
};

struct group {
    uint64_t key;
    const json_t *first;
    struct array ranks;
    struct numbers peers, tags;
    struct span_of time_s, mpi_share, silent_s;
};

static void add_number(struct numbers *numbers, const json_t *value)
{
    numbers->any |= json_is_string(value);
    if (json_is_integer(value))
        ranges_add(&numbers->set, (uint32_t)json_integer_value(value) & INT32_MAX,
                   (uint32_t)json_integer_value(value) & INT32_MAX);
}

static void widen(struct span_of *span, const json_t *value)
{
    const double number = json_number_value(value);
    if (value)
        *span = span->known
                    ? (struct span_of){MIN(span->least, number), MAX(span->most, number), true}
                    : (struct span_of){number, number, true};
}

/* Those of the operations that still lack their other side, or else of all. */
static void add_envelopes(const json_t *thread, struct numbers *peers, struct numbers *tags)
{
    const json_t *awaits = json_at(thread, "awaits");
    bool any_unmatched = false;
    size_t index;
    json_t *operation;
    json_array_foreach (awaits, index, operation)
        any_unmatched |= !json_is_true(json_at(operation, "matched"));
    json_array_foreach (awaits, index, operation) {
        if (any_unmatched && json_is_true(json_at(operation, "matched")))
            continue;
        add_number(peers, json_at(operation, "peer"));
        add_number(tags, json_at(operation, "tag"));
    }
    if (!json_array_size(awaits)) {
        add_number(peers, json_at(thread, "peer"));
        add_number(tags, json_at(thread, "tag"));
    }
}

static uint64_t hash_and_free(uint64_t hash, struct numbers *numbers)
{
    hash = hash_bytes(hash + numbers->any, numbers->set.items,
                      numbers->set.count * sizeof(struct range));
    array_free(&numbers->set);
    return hash;
}

static uint64_t key_of(const json_t *thread, bool by_envelope)
{
    static const char *const texts[] = {"state", "call", "function", "file"};
    uint64_t key = hash_word((uint64_t)json_integer_value(json_at(thread, "line")),
                             json_at(thread, "silent_s") != NULL);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        key = hash_text(key, json_text_at(thread, texts[i]));
    struct numbers peers = {RANGES_EMPTY};
    struct numbers tags = {RANGES_EMPTY};
    if (by_envelope)
        add_envelopes(thread, &peers, &tags);
    return hash_and_free(hash_and_free(key, &peers), &tags);
}

static struct table groups_of(const json_t *threads, bool by_envelope)
{
    struct table groups = TABLE_OF(struct group, 1);
    size_t index;
    json_t *thread;
    json_array_foreach (threads, index, thread) {
        struct group *group = table_get(&groups, &(uint64_t){key_of(thread, by_envelope)});
        if (!group)
            break;
        if (!group->first)
            *group =
                (struct group){group->key, thread, RANGES_EMPTY, {RANGES_EMPTY}, {RANGES_EMPTY}};
        const uint32_t rank = (uint32_t)json_integer_value(json_at(thread, "rank")) % MAX_RANKS;
        ranges_add(&group->ranks, rank, rank);
        add_envelopes(thread, &group->peers, &group->tags);
        widen(&group->time_s, json_at(thread, "time_s"));
        widen(&group->mpi_share, json_at(thread, "mpi_share"));
        widen(&group->silent_s, json_at(thread, "silent_s"));
    }
    return groups;
}

static void groups_free(struct table *groups)
{
    TABLE_EACH (struct group, group, groups) {
        array_free(&group->ranks);
        array_free(&group->peers.set);
        array_free(&group->tags.set);
    }
    table_free(groups);
}

static void add_numbers(struct grid *grid, struct numbers numbers)
{
    struct buffer text = {0};
    ranges_format(&numbers.set, MAX_RANGES, &text);
    if (numbers.any)
        buffer_format(&text, "%sany", text.size ? "," : "");
    grid_cell(grid, "%s", text.size ? buffer_text(&text) : "-");
    buffer_free(&text);
}

static void add_doing(struct grid *grid, const struct group *group)
{
    static const char *const words[][2] = {
        {"inside", "in "},           {"polling", "polling "},   {"after", "after "},
        {"exited", "exited after "}, {"finalized", "reached "}, {"started", "after MPI_Init"},
    };
    const char *state = "not heard from";
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcmp(json_text_at(group->first, "state"), words[i][0]) == 0)
            state = words[i][1];
    grid_cell(grid, "%s%s%s", group->silent_s.known ? "(silent) " : "", state,
              json_text_at(group->first, "call"));
}

static struct figure figure_whole_percent(double share)
{
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%.0f", 100 * share);
    return figure;
}

static struct figure figure_tenths(double seconds)
{
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f", seconds < 100, seconds);
    return figure;
}

static void add_span(struct grid *grid, struct span_of span, struct figure (*figure)(double))
{
    if (!span.known)
        grid_cell(grid, "-");
    else if (strcmp(figure(span.least).text, figure(span.most).text) == 0)
        grid_cell(grid, "%s", figure(span.most).text);
    else
        grid_cell(grid, "%s-%s", figure(span.least).text, figure(span.most).text);
}

static void add_group(struct grid *grid, const struct group *group)
{
    add_numbers(grid, (struct numbers){group->ranks});
    add_doing(grid, group);
    grid_cell(grid, "%s",
              json_at(group->first, "function") ? function_label(group->first, &grid->pool) : "-");
    add_numbers(grid, group->peers);
    add_numbers(grid, group->tags);
    add_span(grid, group->time_s, figure_tenths);
    add_span(grid, group->mpi_share, figure_whole_percent);
}

/* The odd ones out are the likeliest to hold the others up. */
static int smallest_first(const void *left, const void *right)
{
    const struct group *groups[] = {left, right};
    uint64_t keys[2][3];
    for (size_t i = 0; i < 2; i++) {
        keys[i][0] = ranges_count(&groups[i]->ranks);
        keys[i][1] = (uint64_t)json_integer_value(json_at(groups[i]->first, "rank"));
        keys[i][2] = (uint64_t)json_integer_value(json_at(groups[i]->first, "thread"));
    }
    return compare_words(keys[0], keys[1], COUNT_OF(keys[0]));
}

void report_current_calls(const json_t *summary, size_t max_rows, struct buffer *out)
{
    const json_t *threads = json_at(summary, "live.threads");
    if (!json_array_size(threads))
        return;
    struct table groups = groups_of(threads, true);
    if (groups.entries.count > max_rows) {
        groups_free(&groups);
        groups = groups_of(threads, false);
    }
    table_sort(&groups, smallest_first);
    const size_t count = groups.entries.count;
    struct grid grid;
    grid_open(&grid, 7, 5);
    grid_cells(&grid, "Ranks|Last seen|Where|Peer|Tag|For (s)|MPI (%)");
    /* The largest group is always shown. */
    for (size_t i = 0; i < count; i++)
        if (i + 1 < max_rows || i + 1 == count)
            add_group(&grid, array_at(&groups.entries, i));
    grid_close(&grid, out);
    if (count > max_rows)
        buffer_format(out, "... and %zu more groups: mpiprof status RUN --format json\n",
                      count - max_rows);
    groups_free(&groups);
}
