#include "analysis/enablings.h"

#include "util/common.h"

/* A peer that comes back to MPI sooner than this has not held a transfer up. */
#define LEAST_ABSENCE_NS (20 * NS_PER_US)

/* One member's part in a collective. Times are ticks in the spool, and merged once read. */
struct arrival {
    uint64_t enter, strand;
    uint64_t event, exit; /* Of the call that completed it. */
    uint64_t kind, flags;
    uint64_t is_last_member;
};

void enablings_open(struct enablings *enablings, struct worker *worker,
                    const struct timeline *timeline)
{
    *enablings = (struct enablings){.timeline = timeline, .ranks = worker->run->ranks};
    spool_open(&enablings->of_messages, worker, sizeof(struct enabling));
    spool_open(&enablings->arrivals, worker, sizeof(struct arrival));
}

void enablings_close(struct enablings *enablings)
{
    spool_close(&enablings->of_messages);
    spool_close(&enablings->arrivals);
}

struct party {
    uint64_t rank;
    const struct message_end *end;
};

static struct enabling enabling_of(struct party waiter, struct party peer, const struct step *step,
                                   enum wait_kind kind, uint64_t flags)
{
    return (struct enabling){waiter.rank,
                             waiter.end->completed.event,
                             strand_id(peer.rank, event_thread(step->event)),
                             step->enter_ticks,
                             kind,
                             flags};
}

/* On one clock, most events are seen at once to lie outside the call. */
static bool may_end_wait(const struct enablings *enablings, const struct message_end *end,
                         const struct enabling *enabling)
{
    if (!end->completed.exit_ticks)
        return false;
    if (timeline_domain(enablings->timeline, enabling->rank) !=
        timeline_domain(enablings->timeline, strand_rank(enabling->cause)))
        return true;
    const struct step *earliest = end->flags & OPERATION_POLLED ? &end->posted : &end->completed;
    return enabling->time > earliest->enter_ticks &&
           (enabling->time <= end->completed.exit_ticks || enabling->flags & ENABLING_NEEDED);
}

static void add_side(struct enablings *enablings, struct party waiter, struct party peer,
                     enum wait_kind kind, uint64_t flags)
{
    const struct step *posted = &peer.end->posted;
    const struct step *completed = &peer.end->completed;
    struct enabling enabling = enabling_of(waiter, peer, posted, kind, flags);
    if (may_end_wait(enablings, waiter.end, &enabling))
        spool_put(&enablings->of_messages, &enabling);
    if (waiter.end->probed_by) {
        enabling.event = waiter.end->probed_by - 1;
        spool_put(&enablings->of_messages, &enabling);
    }

    enabling = enabling_of(waiter, peer, completed, WAIT_LATE_PROGRESS, 0);
    if (completed->enter_ticks > posted->exit_ticks &&
        may_end_wait(enablings, waiter.end, &enabling) &&
        timeline_ns(enablings->timeline, peer.rank, completed->enter_ticks) >=
            timeline_ns(enablings->timeline, peer.rank, posted->exit_ticks) + LEAST_ABSENCE_NS)
        spool_put(&enablings->of_messages, &enabling);
}

void enablings_add_link(struct enablings *enablings, const struct link *link)
{
    struct party sender = {link->send->channel.sender, link->send};
    struct party receiver = {link->send->channel.receiver, link->receive};
    add_side(enablings, receiver, sender, WAIT_LATE_SENDER, link->ambiguous ? 0 : ENABLING_NEEDED);
    add_side(enablings, sender, receiver, WAIT_LATE_RECEIVER, 0);
}

static enum wait_kind kind_of_class(uint64_t class)
{
    if (class == CLASS_NEIGHBOURS)
        return WAIT_NEIGHBOURHOOD;
    return class == CLASS_WINDOW_SYNC ? WAIT_ONE_SIDED : WAIT_COLLECTIVE;
}

void enablings_add_instance(struct enablings *enablings, const struct instance *instance)
{
    if (instance->count < 2)
        return;
    const struct member *end = instance->members + instance->count;
    uint64_t flags = instance_synchronises(instance) ? ENABLING_NEEDED : 0;
    bool global = flags && instance->count == enablings->ranks;
    for (const struct member *member = instance->members; member < end; member++)
        global &= member->posted.event == member->completed.event;
    for (const struct member *member = instance->members; member < end; member++)
        spool_put(&enablings->arrivals,
                  &(struct arrival){member->posted.enter_ticks,
                                    strand_id(member->rank, event_thread(member->posted.event)),
                                    member->completed.event, member->completed.exit_ticks,
                                    kind_of_class(member->class),
                                    flags | (global ? ENABLING_GLOBAL : 0), member + 1 == end});
}

static void send_to_owner(struct shuffle *shuffle, const struct scene *scene,
                          const struct enabling *enabling)
{
    shuffle_put(shuffle, worker_owning(scene->worker, (uint32_t)enabling->rank), enabling);
}

static int by_entry(const void *left, const void *right)
{
    return compare_words(left, right, 2);
}

/* Each member may have waited for the latest that entered before it left. */
static void deal_instance(struct shuffle *shuffle, const struct scene *scene, struct array *members)
{
    array_sort(members, by_entry);
    ARRAY_EACH (const struct arrival, member, members) {
        uint32_t rank = strand_rank(member->strand);
        if (!member->exit)
            continue;
        size_t entered = member->flags & ENABLING_NEEDED
                             ? members->count
                             : array_count_up_to(members, scene_ns(scene, rank, member->exit));
        const struct arrival *latest = entered ? array_at(members, entered - 1) : member;
        if (latest->enter > member->enter || member->flags & ENABLING_GLOBAL)
            send_to_owner(shuffle, scene,
                          &(struct enabling){rank, member->event, latest->strand, latest->enter,
                                             member->kind, member->flags});
    }
    members->count = 0;
}

void enablings_deal(struct enablings *enablings, const struct scene *scene, struct sorter *sorted)
{
    struct shuffle shuffle;
    struct spool_reader reader;
    uint64_t steps = 0;
    shuffle_open(&shuffle, scene->worker->exchange, sizeof(struct enabling), sorter_deliver,
                 sorted);
    spool_read(&reader, &enablings->of_messages, spool_cut(&enablings->of_messages));
    for (const struct enabling *next;
         worker_may_step(scene->worker, &steps) && (next = spool_next(&reader));) {
        struct enabling enabling = *next;
        enabling.time = scene_ns(scene, strand_rank(enabling.cause), enabling.time);
        send_to_owner(&shuffle, scene, &enabling);
    }

    struct array members = ARRAY_OF(struct arrival);
    spool_read(&reader, &enablings->arrivals, spool_cut(&enablings->arrivals));
    for (const struct arrival *next;
         worker_may_step(scene->worker, &steps) && (next = spool_next(&reader));) {
        struct arrival member = *next;
        member.enter = scene_ns(scene, strand_rank(member.strand), member.enter);
        array_push(&members, &member);
        if (member.is_last_member)
            deal_instance(&shuffle, scene, &members);
    }
    array_free(&members);
    shuffle_close(&shuffle);
}
