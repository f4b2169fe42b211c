/* The rules for collectives. A member needs:
 *
 * - in a scan, the members before it;
 * - in a broadcast, a scatter, a reduction or a gather, the root, unless it is the root itself;
 * - otherwise everybody.
 *
 * It depends on the latest of those that entered before it left. A member that it does not need may
 * lie on its way through the library's tree, or merely enter while the data moves. That one counts
 * only if the call had stood still, by then, for several times as long as the operation takes. */

#include "analysis/waits/edges.h"

#define MIN_STALL_PER_OPERATION 3

enum arrival_flags {
    ARRIVAL_NEEDED = 1 << 0, /* No member can have left before all had entered. */
    ARRIVAL_GLOBAL = 1 << 1, /* And they are all the job's ranks, each in one blocking call. */
    ARRIVAL_ENDS_PHASE = 1 << 2,
    ARRIVAL_WHOLE = 1 << 3, /* All members made the same kind of call. */
    ARRIVAL_ROOT = 1 << 4,
};

static uint32_t flags_of_instance(const struct instance *instance, uint32_t ranks)
{
    const struct member *first = instance->members;
    const bool is_needed = instance_synchronises(instance);
    bool blocks_all = instance->count == ranks;
    bool is_whole = instance->count == first->expected;
    bool on_first_threads = true;
    for (const struct member *member = first; member < first + instance->count; member++) {
        blocks_all &= member->posted.event == member->completed.event;
        is_whole &= member->class == first->class;
        on_first_threads &= !event_thread(member->posted.event);
    }
    return (is_needed ? ARRIVAL_NEEDED : 0U) | (is_needed && blocks_all ? ARRIVAL_GLOBAL : 0U) |
           (is_whole ? ARRIVAL_WHOLE : 0U) |
           (blocks_all && is_whole && on_first_threads ? ARRIVAL_ENDS_PHASE : 0U);
}

static void keep_instance(struct edges *edges, const struct instance *instance, bool is_whole)
{
    const struct member *first = instance->members;
    edges_route(edges, &(struct edge){first->rank, first->posted.event, EDGE_INSTANCE,
                                      (instance->count == first->expected ? MEMBER_OF_ALL : 0U) |
                                          (first->flags & COMMUNICATOR_OPEN ? MEMBER_OF_OPEN : 0U),
                                      .cause_ticks = first->sequence});
    for (const struct member *member = first; member < first + instance->count; member++) {
        if (!member->completed.exit_ticks)
            continue;
        if (member->completed.event != member->posted.event)
            edges_route(edges, &(struct edge){member->rank, member->posted.event, EDGE_COMPLETION,
                                              0, member->rank, member->completed.event});
        if (!is_whole)
            edges_add_unlinked(edges, member->rank, member->completed.event, UNLINKED_COLLECTIVE);
    }
}

static bool has_edges(uint64_t members, uint64_t class)
{
    return members > 1 && class != CLASS_NEIGHBOURS;
}

void edges_add_instance(struct edges *edges, const struct instance *instance)
{
    const struct member *first = instance->members;
    if (!has_edges(instance->count, first->class) && !edges->keeps_all)
        return;
    const uint32_t flags = flags_of_instance(instance, edges->worker->run->ranks);
    for (const struct member *member = first; member < first + instance->count; member++)
        spool_put(
            &edges->arrivals,
            &(struct arrival){0, member->rank, member->posted.enter_ticks, member->posted.event,
                              member->completed.event, member->completed.exit_ticks,
                              (uint32_t)member->class,
                              flags | (member->root == (int64_t)member->rank ? ARRIVAL_ROOT : 0U),
                              member->place, (uint32_t)instance->count});
    if (UNLIKELY(edges->keeps_all))
        keep_instance(edges, instance, flags & ARRIVAL_WHOLE);
}

struct dealing {
    struct edges *edges;
    const struct analysis *analysis;
    struct shuffle *shuffle;
    struct clock_reader clock;
    struct array members; /* struct arrival */
    struct array by_time; /* The same, once that is needed. */
    const struct arrival *root, *last;
};

static int by_entry(const void *left, const void *right)
{
    return compare_words(left, right, 2);
}

static int by_place(const void *left, const void *right)
{
    return COMPARE(((const struct arrival *)left)->place, ((const struct arrival *)right)->place);
}

/* Among the first `count` members. NULL if none had entered by then. */
static const struct arrival *latest_by(struct dealing *work, size_t count, uint64_t ns)
{
    const struct arrival *members = work->members.items;
    const struct arrival *latest = NULL;
    if (count < work->members.count) {
        for (const struct arrival *member = members; member < members + count; member++)
            if (member->enter_ns <= ns && (!latest || by_entry(member, latest) > 0))
                latest = member;
        return latest;
    }
    if (!work->by_time.count) {
        for (size_t i = 0; i < count; i++)
            array_push(&work->by_time, &members[i]);
        array_sort(&work->by_time, by_entry);
    }
    const size_t entered = array_count_up_to(&work->by_time, ns);
    return entered ? array_at(&work->by_time, entered - 1) : NULL;
}

/* In an instance that is not whole, a replay cannot know what a member needs. */
HOT void add_edge(struct dealing *work, const struct arrival *member, const struct arrival *cause,
                  uint32_t flags)
{
    flags |= EDGE_OF_MEMBER | (cause->enter_ns > member->enter_ns ? EDGE_MAY_WAIT : 0U) |
             (member->flags & ARRIVAL_NEEDED ? EDGE_NEEDED : 0U) |
             (member->flags & ARRIVAL_GLOBAL ? EDGE_GLOBAL : 0U) |
             (member->flags & ARRIVAL_WHOLE ? EDGE_BINDS : 0U);
    if (flags & (EDGE_MAY_WAIT | EDGE_GLOBAL) || work->edges->keeps_all)
        edges_send(
            work->edges, work->shuffle,
            &(struct edge){member->rank, member->completed_event,
                           member->class == CLASS_WINDOW_SYNC ? WAIT_ONE_SIDED : WAIT_COLLECTIVE,
                           flags, cause->rank, cause->posted_event, cause->enter_ticks});
}

HOT uint64_t exit_ns_of(struct dealing *work, const struct arrival *member)
{
    return analysis_ns(work->analysis, &work->clock, member->rank, member->exit_ticks);
}

/* The member had all that it needs at `ready_ns`. The last to enter waits for nobody, so its call
 * shows how long the operation takes, unless it is non-blocking. */
static void add_unneeded(struct dealing *work, const struct arrival *member, uint64_t ready_ns,
                         uint64_t exit_ns)
{
    const struct arrival *last = work->last;
    const struct arrival *latest =
        last->enter_ns <= exit_ns ? last : latest_by(work, work->members.count, exit_ns);
    if (!latest || latest->enter_ns <= ready_ns)
        return;
    const uint64_t done_ns = last->completed_event == last->posted_event && last->exit_ticks
                                 ? exit_ns_of(work, last) + (latest->enter_ns - last->enter_ns)
                                 : exit_ns;
    if ((latest->enter_ns - ready_ns) / MIN_STALL_PER_OPERATION > done_ns - latest->enter_ns)
        add_edge(work, member, latest, 0);
}

/* `last` is the latest of the first `count` members. Returns whether the member needs them all. */
HOT bool add_member(struct dealing *work, const struct arrival *member, const struct arrival *last,
                    size_t count)
{
    const uint64_t exit_ns = member->flags & ARRIVAL_NEEDED ? UINT64_MAX : exit_ns_of(work, member);
    const bool is_rooted = member->class == CLASS_ONE_TO_ALL || member->class == CLASS_ALL_TO_ONE;
    const bool needs_root = is_rooted && !(member->flags & ARRIVAL_ROOT);
    const struct arrival *needed = needs_root                  ? work->root
                                   : last->enter_ns <= exit_ns ? last
                                                               : latest_by(work, count, exit_ns);
    if (needed && needed->enter_ns > exit_ns)
        needed = NULL;
    /* Data that is sent need not wait for anybody, so a replay keeps only what was seen. */
    const bool sends = is_rooted && needs_root == (member->class == CLASS_ALL_TO_ONE);
    const bool needs_all = !needs_root && !sends && needed == last && member->flags & ARRIVAL_WHOLE;
    if (needed && (!sends || needed->enter_ns > member->enter_ns))
        add_edge(work, member, needed,
                 !needs_all                      ? 0
                 : member->class == CLASS_PREFIX ? EDGE_PREFIX
                                                 : EDGE_ALL);
    if (needs_root || count < work->members.count)
        add_unneeded(work, member, MAX(member->enter_ns, needed ? needed->enter_ns : 0), exit_ns);
    return needs_all;
}

static bool is_whole_scan(const struct arrival *member)
{
    return member->class == CLASS_PREFIX && member->flags & ARRIVAL_WHOLE;
}

static uint32_t flags_of_member(const struct arrival *first, bool needs_others)
{
    return (needs_others ? MEMBER_NEEDS_OTHERS : 0U) |
           (is_whole_scan(first) ? MEMBER_OF_SCAN : 0U) |
           (first->flags & ARRIVAL_ENDS_PHASE ? MEMBER_ENDS_PHASE : 0U);
}

static void deal_instance(struct dealing *work)
{
    const struct arrival *members = work->members.items;
    const struct arrival first = *members;
    const size_t count = work->members.count;
    const bool is_scan = is_whole_scan(&first);
    if (is_scan)
        array_sort(&work->members, by_place);
    work->last = members;
    work->root = NULL;
    for (size_t i = 0; i < count; i++) {
        work->last = by_entry(&members[i], work->last) > 0 ? &members[i] : work->last;
        work->root = members[i].flags & ARRIVAL_ROOT ? &members[i] : work->root;
    }
    const struct arrival *last = is_scan ? members : work->last;
    for (size_t i = 0; i < count; i++) {
        const struct arrival *member = &members[i];
        last = is_scan && by_entry(member, last) > 0 ? member : last;
        const bool needs_others = member->exit_ticks && has_edges(count, first.class) &&
                                  add_member(work, member, last, is_scan ? i + 1 : count);
        if (UNLIKELY(work->edges->keeps_all))
            edges_send(work->edges, work->shuffle,
                       &(struct edge){member->rank, member->posted_event, EDGE_MEMBERSHIP,
                                      flags_of_member(&first, needs_others), first.rank,
                                      first.posted_event, membership_of(i, count)});
    }
    work->members.count = work->by_time.count = 0;
}

void collective_edges_deal(struct edges *edges, const struct analysis *analysis,
                           struct shuffle *shuffle)
{
    struct dealing work = {edges, analysis, shuffle, .members = ARRAY_OF(struct arrival),
                           .by_time = ARRAY_OF(struct arrival)};
    struct spool_reader *reader = spool_read_all_as(&edges->arrivals, SPOOL_LAST_TIME);
    SPOOL_EACH_ROW (row, reader) {
        struct arrival *member = row_add_to(&work.members, row, sizeof *member);
        if (!member)
            continue;
        member->enter_ns = analysis_ns(analysis, &work.clock, member->rank, member->enter_ticks);
        if (work.members.count == member->members)
            deal_instance(&work);
    }
    array_free(&work.members);
    array_free(&work.by_time);
}
