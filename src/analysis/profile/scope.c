#include "analysis/profile/scope.h"

#include "util/hash.h"
#include "util/ranges.h"
#include "util/text.h"
#include "util/whole.h"

#define MAX_SLICES 65536 /* Only a damaged stream has more. */

struct chosen_interval {
    uint64_t from_ns, to_ns;
    uint64_t earlier_ns; /* In those before it. */
};

struct search {
    const struct scope *scope;
    const struct timeline *timeline;
    const struct rank *rank;
    struct array *intervals;
    uint64_t region, depth;
    uint64_t entered_ticks;
};

static int64_t ns_of(const struct search *search, uint64_t ticks)
{
    return ticks == UINT64_MAX ? INT64_MAX
           : ticks             ? MAX(timeline_ns(search->timeline, search->rank->number, ticks), 0)
                               : 0;
}

static void add_interval(const struct search *search, uint64_t from_ticks, uint64_t to_ticks)
{
    const struct chosen_interval *last = array_last(search->intervals);
    const int64_t start_ns = MAX(search->scope->from_ns, last ? (int64_t)last->to_ns : 0);
    const int64_t from_ns = MAX(ns_of(search, from_ticks), start_ns);
    const int64_t to_ns = MIN(ns_of(search, to_ticks), search->scope->to_ns);
    if (from_ns < to_ns)
        array_push(
            search->intervals,
            &(struct chosen_interval){(uint64_t)from_ns, (uint64_t)to_ns,
                                      last ? last->earlier_ns + last->to_ns - last->from_ns : 0});
}

static struct kept_slice slice_after(const struct thinning_record *thinning,
                                     const struct rank *rank, uint64_t ticks)
{
    const struct array *anchors = &rank->anchors;
    const size_t later = MIN(MAX(array_count_up_to(anchors, ticks), 1), anchors->count - 1);
    const struct anchor *anchor = array_at(anchors, later);
    return thinning_slice_after(
        thinning, day_clock_at(rank_origin(rank), anchor[later ? -1 : 0], *anchor), ticks);
}

static void add_slices(const struct search *search, const struct thinning_record *thinning,
                       uint64_t from_ticks, uint64_t to_ticks)
{
    for (size_t count = 0; from_ticks < to_ticks && count < MAX_SLICES; count++) {
        const struct kept_slice slice = slice_after(thinning, search->rank, from_ticks);
        if (slice.from_ticks < to_ticks)
            add_interval(search, MAX(slice.from_ticks, from_ticks), MIN(slice.to_ticks, to_ticks));
        from_ticks = slice.to_ticks;
    }
}

static void add_kept_part(const struct search *search, uint64_t from_ticks, uint64_t to_ticks)
{
    const struct scope *scope = search->scope;
    if (!scope_cuts_time(scope) || !is_thinned(&scope->thinning)) {
        add_interval(search, from_ticks, to_ticks);
        return;
    }
    struct scope part = *scope;
    struct search in_part = *search;
    in_part.scope = &part;
    part.to_ns = MIN(scope->to_ns, scope->whole_from_ns);
    add_slices(&in_part, &scope->thinning, MAX(from_ticks, search->rank->process.start_ticks),
               MIN(to_ticks, search->rank->end_ticks));
    part = (struct scope){.from_ns = MAX(scope->from_ns, scope->whole_from_ns), scope->to_ns};
    add_interval(&in_part, from_ticks, to_ticks);
}

static void add_traced_part(const struct search *search, uint64_t from_ticks, uint64_t to_ticks)
{
    const struct rank *rank = search->rank;
    to_ticks = MIN(to_ticks, rank->limited ? rank->limit_ticks : UINT64_MAX);
    while (from_ticks < to_ticks) {
        const struct gap gap = gap_ending_after(&rank->pauses, from_ticks);
        if (gap.from_ticks > from_ticks)
            add_kept_part(search, from_ticks, MIN(gap.from_ticks, to_ticks));
        from_ticks = MAX(gap.to_ticks, from_ticks + 1);
    }
}

static void follow_marker(void *context, const struct event *event)
{
    struct search *search = context;
    const struct signature *signature = event->signature;
    if (signature->object != search->region)
        return;
    if (signature->kind == EVENT_BEGIN && !search->depth++)
        search->entered_ticks = event->enter_ticks;
    else if (signature->kind == EVENT_END && search->depth && !--search->depth)
        add_traced_part(search, search->entered_ticks, event->enter_ticks);
}

/* Returns whether the thread ever entered the region. */
static bool follow_region(struct search search, const struct run *run,
                          const struct thread_facts *thread)
{
    if (thread->total.events)
        thread_walk_events(run, search.rank, thread,
                           &(struct walker){follow_marker, .context = &search});
    if (search.depth)
        add_traced_part(&search, search.entered_ticks, search.rank->end_ticks);
    return search.entered_ticks;
}

/* The run's summary spells a name in UTF-8, and a rank as the program did. */
static uint64_t identity_of(const struct rank *rank, const char *region)
{
    SCOPED(buffer) valid = {0};
    TABLE_EACH (const struct region_record, record, &rank->regions) {
        buffer_clear(&valid);
        text_as_utf8(record->name, &valid);
        if (strcmp(buffer_text(&valid), region) == 0)
            return record->identity;
    }
    return hash_text(0, region);
}

/* The slices in the window stand for all of it, however many happen to lie there. */
static struct chosen_time weighed_for(const struct scope *scope, const struct timeline *timeline,
                                      const struct rank *rank)
{
    struct chosen_time chosen = {ARRAY_OF(struct chosen_interval), scope->whole_from_ns};
    if (!scope_cuts_time(scope) || !is_thinned(&scope->thinning))
        return chosen;
    SCOPED(chosen_time) slices =
        chosen_slices(&scope->thinning, timeline, rank, scope->whole_from_ns);
    const int64_t from_ns =
        MAX(scope->from_ns, timeline_ns(timeline, rank->number, rank->process.start_ticks));
    const int64_t to_ns = MIN(MIN(scope->to_ns, scope->whole_from_ns),
                              timeline_ns(timeline, rank->number, rank->end_ticks));
    const uint64_t sliced_ns = chosen_ns_between(&slices, from_ns, to_ns);
    chosen.extra_weight = sliced_ns ? (double)(to_ns - from_ns) / (double)sliced_ns - 1 : 0;
    return chosen;
}

struct chosen_time chosen_time_of(const struct scope *scope, const struct run *run,
                                  const struct timeline *timeline, const struct rank *rank,
                                  const struct thread_facts *thread)
{
    struct chosen_time chosen = weighed_for(scope, timeline, rank);
    struct search search = {scope, timeline, rank, &chosen.intervals};
    if (!ranges_have(scope->ranks, rank->number))
        return chosen;
    if (!scope->region) {
        add_traced_part(&search, 0, UINT64_MAX);
        return chosen;
    }
    search.region = identity_of(rank, scope->region);
    const struct thread_facts *first = table_find(&rank->threads, &(uint64_t){0});
    if (!follow_region(search, run, thread) && thread->thread && !thread->total.calls && first)
        follow_region(search, run, first);
    return chosen;
}

struct chosen_time chosen_slices(const struct thinning_record *thinning,
                                 const struct timeline *timeline, const struct rank *rank,
                                 int64_t until_ns)
{
    struct chosen_time chosen = {ARRAY_OF(struct chosen_interval)};
    const struct scope scope = {.to_ns = until_ns};
    if (is_thinned(thinning))
        add_slices(&(struct search){&scope, timeline, rank, &chosen.intervals}, thinning,
                   rank->process.start_ticks, rank->end_ticks);
    return chosen;
}

void chosen_time_free(struct chosen_time *chosen)
{
    array_free(&chosen->intervals);
}

static uint64_t plain_ns_until(const struct chosen_time *chosen, int64_t ns)
{
    const size_t begun = ns > 0 ? array_count_up_to(&chosen->intervals, (uint64_t)ns) : 0;
    const struct chosen_interval *last = begun ? array_at(&chosen->intervals, begun - 1) : NULL;
    return last ? last->earlier_ns + MIN(last->to_ns, (uint64_t)ns) - last->from_ns : 0;
}

uint64_t chosen_ns_until(const struct chosen_time *chosen, int64_t ns)
{
    const uint64_t plain_ns = plain_ns_until(chosen, ns);
    if (LIKELY(chosen->extra_weight <= 0))
        return plain_ns;
    const uint64_t sliced_ns = plain_ns_until(chosen, MIN(ns, chosen->whole_from_ns));
    return plain_ns + whole_up_to(chosen->extra_weight * (double)sliced_ns, MAX_NS);
}

uint64_t chosen_change_after(const struct chosen_time *chosen, uint64_t ns)
{
    const struct chosen_interval *intervals = chosen->intervals.items;
    const size_t begun = array_count_up_to(&chosen->intervals, ns);
    if (begun && intervals[begun - 1].to_ns > ns)
        return intervals[begun - 1].to_ns;
    return begun < chosen->intervals.count ? intervals[begun].from_ns : UINT64_MAX;
}
