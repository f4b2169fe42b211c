#include "analysis/waits/enablings.h"

#include "util/common.h"

#define ENABLING_KEY_WORDS 2

/* One member's part in a collective. */
struct arrival {
    uint64_t enter_ns, location; /* The first is zero until the clocks are final. */
    uint64_t enter;
    uint64_t event, exit; /* Of the call that completed it. */
    uint64_t kind, flags;
    uint64_t is_last_member;
};

void enablings_open(struct enablings *enablings, struct worker *worker,
                    const struct timeline *timeline)
{
    *enablings = (struct enablings){.timeline = timeline, .worker = worker};
    sorter_open(&enablings->sorted, worker, sizeof(struct enabling), ENABLING_KEY_WORDS);
    spool_open(&enablings->for_others, worker, sizeof(struct enabling));
    spool_open(&enablings->arrivals, worker, sizeof(struct arrival));
}

void enablings_close(struct enablings *enablings)
{
    spool_close(&enablings->for_others);
    spool_close(&enablings->arrivals);
    sorter_close(&enablings->sorted);
}

static void deliver(void *sorted, const void *enabling)
{
    sorter_put_sized(sorted, enabling, sizeof(struct enabling), ENABLING_KEY_WORDS);
}

/* On one clock, most events are seen at once to lie outside the call. */
HOT void add_dependency(void *context, const struct dependency *on)
{
    struct enablings *enablings = context;
    if ((on->cause_ticks <= on->from_ticks || (on->cause_ticks > on->to_ticks && !on->needed)) &&
        timeline_domain(enablings->timeline, on->rank) ==
            timeline_domain(enablings->timeline, on->cause_rank))
        return;
    const struct enabling enabling = {
        on->rank,        on->event, location_id(on->cause_rank, event_thread(on->cause_event)),
        on->cause_ticks, on->kind,  on->needed ? ENABLING_NEEDED : 0};
    if (on->rank >= enablings->worker->first_rank && on->rank < enablings->worker->end_rank)
        deliver(&enablings->sorted, &enabling);
    else
        spool_put(&enablings->for_others, &enabling);
}

void enablings_add_link(struct enablings *enablings, const struct link *link)
{
    link_dependencies(link, add_dependency, enablings);
}

void enablings_add_handover(struct enablings *enablings, const struct handover *handover)
{
    struct dependency found;
    if (handover_dependency(handover, &found))
        add_dependency(enablings, &found);
}

void enablings_add_instance(struct enablings *enablings, const struct instance *instance)
{
    if (instance->count < 2 || instance->members->class == CLASS_NEIGHBOURS)
        return;
    const struct member *end = instance->members + instance->count;
    uint64_t flags = instance_synchronises(instance) ? ENABLING_NEEDED : 0;
    bool global = flags && instance->count == enablings->worker->run->ranks;
    for (const struct member *member = instance->members; member < end; member++)
        global &= member->posted.event == member->completed.event;
    for (const struct member *member = instance->members; member < end; member++)
        spool_put(
            &enablings->arrivals,
            &(struct arrival){0, location_id(member->rank, event_thread(member->posted.event)),
                              member->posted.enter_ticks, member->completed.event,
                              member->completed.exit_ticks,
                              member->class == CLASS_WINDOW_SYNC ? WAIT_ONE_SIDED : WAIT_COLLECTIVE,
                              flags | (global ? ENABLING_GLOBAL : 0), member + 1 == end});
}

HOT void send_to_owner(struct shuffle *shuffle, const struct analysis *analysis,
                       const struct enabling *enabling)
{
    shuffle_put(shuffle, worker_owning(analysis->worker, (uint32_t)enabling->rank), enabling);
}

static int by_entry(const void *left, const void *right)
{
    return compare_words(left, right, 2);
}

/* Each member may have waited for the latest that entered before it left. Mostly that is the last
 * of all, and then they need no sorting. */
static void deal_instance(struct shuffle *shuffle, const struct analysis *analysis,
                          struct clock_reader *clock, struct array *members)
{
    const struct arrival *last = members->items;
    bool all_saw_it = true;
    ARRAY_EACH (const struct arrival, member, members)
        last = by_entry(member, last) > 0 ? member : last;
    ARRAY_EACH (const struct arrival, member, members)
        all_saw_it &= member->flags & ENABLING_NEEDED ||
                      analysis_ns(analysis, clock, location_rank(member->location), member->exit) >=
                          last->enter_ns;
    if (!all_saw_it)
        array_sort(members, by_entry);

    ARRAY_EACH (const struct arrival, member, members) {
        const uint32_t rank = location_rank(member->location);
        const struct arrival *latest = last;
        if (!all_saw_it) {
            const size_t entered =
                array_count_up_to(members, analysis_ns(analysis, clock, rank, member->exit));
            latest = entered ? array_at(members, entered - 1) : member;
        }
        if (member->exit &&
            (latest->enter_ns > member->enter_ns || member->flags & ENABLING_GLOBAL))
            send_to_owner(shuffle, analysis,
                          &(struct enabling){rank, member->event, latest->location, latest->enter,
                                             member->kind, member->flags});
    }
    members->count = 0;
}

void enablings_deal(struct enablings *enablings, const struct analysis *analysis)
{
    struct shuffle shuffle;
    uint64_t steps = 0;
    shuffle_open(&shuffle, analysis->worker, sizeof(struct enabling), deliver, &enablings->sorted);
    struct spool_reader *reader = spool_read_all(&enablings->for_others);
    for (const struct enabling *next;
         worker_may_step(analysis->worker, &steps) && (next = spool_next(reader));)
        send_to_owner(&shuffle, analysis, next);

    struct array members = ARRAY_OF(struct arrival);
    struct clock_reader clock = {0};
    reader = spool_read_all(&enablings->arrivals);
    for (const struct arrival *next;
         worker_may_step(analysis->worker, &steps) && (next = spool_next(reader));) {
        struct arrival *member = array_push(&members, next);
        if (member)
            member->enter_ns =
                analysis_ns(analysis, &clock, location_rank(next->location), next->enter);
        if (next->is_last_member && members.count)
            deal_instance(&shuffle, analysis, &clock, &members);
    }
    array_free(&members);
    shuffle_close(&shuffle);
    spool_close(&enablings->for_others);
    spool_close(&enablings->arrivals);
}
