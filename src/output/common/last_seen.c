#include "output/common/last_seen.h"

#include <stdio.h>
#include <string.h>

#include "analysis/engine/sorter.h"
#include "output/common/figures.h"
#include "trace/event.h"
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

/* Threads that are at the same place share a row. */
struct group {
    uint64_t key;
    const struct thread_summary *first;
    struct array ranks;
    struct numbers peers, tags;
    struct span_of time_s, mpi_share, silent_s;
};

static void add_number(struct numbers *numbers, int64_t value)
{
    numbers->any |= value == PEER_ANY;
    if (value >= 0)
        ranges_add(&numbers->set, (uint32_t)value & INT32_MAX, (uint32_t)value & INT32_MAX);
}

static void widen(struct span_of *span, double number)
{
    if (is_known(number))
        *span = span->known
                    ? (struct span_of){MIN(span->least, number), MAX(span->most, number), true}
                    : (struct span_of){number, number, true};
}

/* Those of the operations that still lack their other side, or else of all. */
static void add_envelopes(const struct thread_summary *thread, struct numbers *peers,
                          struct numbers *tags)
{
    bool any_unmatched = false;
    LIST_EACH (operation, thread->awaits)
        any_unmatched |= operation->matched != TRUTH_YES;
    LIST_EACH (operation, thread->awaits) {
        if (any_unmatched && operation->matched == TRUTH_YES)
            continue;
        add_number(peers, operation->peer);
        add_number(tags, operation->tag);
    }
    if (!thread->awaits.count) {
        add_number(peers, thread->peer);
        add_number(tags, thread->tag);
    }
}

static uint64_t hash_and_free(uint64_t hash, struct numbers *numbers)
{
    hash = hash_bytes(hash + numbers->any, numbers->set.items,
                      numbers->set.count * sizeof(struct range));
    array_free(&numbers->set);
    return hash;
}

static uint64_t key_of(const struct thread_summary *thread, bool by_envelope)
{
    const struct call_place *site = &thread->site;
    const char *const texts[] = {thread->state, site->call, site->code.function, site->code.file};
    uint64_t key = hash_word((uint64_t)site->code.line, is_known(thread->silent_s));
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        key = hash_text(key, or_empty(texts[i]));
    struct numbers peers = {RANGES_EMPTY};
    struct numbers tags = {RANGES_EMPTY};
    if (by_envelope)
        add_envelopes(thread, &peers, &tags);
    return hash_and_free(hash_and_free(key, &peers), &tags);
}

static struct table groups_of(const struct live_summary *live, bool by_envelope)
{
    struct table groups = TABLE_OF(struct group, 1);
    LIST_EACH (thread, live->threads) {
        struct group *group = table_get(&groups, &(uint64_t){key_of(thread, by_envelope)});
        if (!group)
            break;
        if (!group->first)
            *group =
                (struct group){group->key, thread, RANGES_EMPTY, {RANGES_EMPTY}, {RANGES_EMPTY}};
        const uint32_t rank = (uint32_t)thread->rank % MAX_RANKS;
        ranges_add(&group->ranks, rank, rank);
        add_envelopes(thread, &group->peers, &group->tags);
        widen(&group->time_s, thread->time_s);
        widen(&group->mpi_share, thread->mpi_share);
        widen(&group->silent_s, thread->silent_s);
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

static const char *text_of_numbers(struct numbers numbers, struct pool *pool)
{
    SCOPED(buffer) text = {0};
    ranges_format(&numbers.set, MAX_RANGES, &text);
    if (numbers.any)
        buffer_format(&text, "%sany", text.size ? "," : "");
    return pool_keep(pool, text.size ? buffer_text(&text) : "-");
}

static const char *doing_of(const struct group *group, struct pool *pool)
{
    static const char *const words[][2] = {
        {"inside", "in "},           {"polling", "polling "},   {"after", "after "},
        {"exited", "exited after "}, {"finalized", "reached "}, {"started", "started"},
    };
    const char *state = "not heard from";
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcmp(group->first->state, words[i][0]) == 0)
            state = words[i][1];
    return pool_format(pool, "%s%s%s", group->silent_s.known ? "(silent) " : "", state,
                       or_empty(group->first->site.call));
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

static const char *text_of_span(struct span_of span, struct figure (*figure)(double),
                                struct pool *pool)
{
    if (!span.known)
        return "-";
    if (strcmp(figure(span.least).text, figure(span.most).text) == 0)
        return pool_keep(pool, figure(span.most).text);
    return pool_format(pool, "%s-%s", figure(span.least).text, figure(span.most).text);
}

/* The odd ones out are the likeliest to hold the others up. */
static int smallest_first(const void *left, const void *right)
{
    const struct group *groups[] = {left, right};
    uint64_t keys[2][3];
    for (size_t i = 0; i < 2; i++) {
        keys[i][0] = ranges_count(&groups[i]->ranks);
        keys[i][1] = (uint64_t)groups[i]->first->rank;
        keys[i][2] = (uint64_t)MAX(groups[i]->first->thread, 0);
    }
    return compare_words(keys[0], keys[1], COUNT_OF(keys[0]));
}

struct array last_seen_rows(const struct live_summary *live, size_t max_rows, struct pool *pool)
{
    struct array rows = ARRAY_OF(struct last_seen);
    struct table groups = groups_of(live, true);
    if (groups.entries.count > max_rows) {
        groups_free(&groups);
        groups = groups_of(live, false);
    }
    table_sort(&groups, smallest_first);
    TABLE_EACH (const struct group, group, &groups)
        array_push(&rows, &(struct last_seen){
                              group->first, text_of_numbers((struct numbers){group->ranks}, pool),
                              doing_of(group, pool), text_of_numbers(group->peers, pool),
                              text_of_numbers(group->tags, pool),
                              text_of_span(group->time_s, figure_tenths, pool),
                              text_of_span(group->mpi_share, figure_whole_percent, pool)});
    groups_free(&groups);
    return rows;
}
