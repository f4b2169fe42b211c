#include "analysis/enablings.h"

#include "util/common.h"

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

/* On one clock, most events are seen at once to lie outside the call. */
static void add_dependency(struct enablings *enablings, const struct dependency *on)
{
    if (timeline_domain(enablings->timeline, on->rank) ==
            timeline_domain(enablings->timeline, on->cause_rank) &&
        (on->cause_ticks <= on->from_ticks || (on->cause_ticks > on->to_ticks && !on->needed)))
        return;
    spool_put(&enablings->of_messages,
              &(struct enabling){on->rank, on->event,
                                 strand_id(on->cause_rank, event_thread(on->cause_event)),
                                 on->cause_ticks, on->kind, on->needed ? ENABLING_NEEDED : 0});
}

void enablings_add_link(struct enablings *enablings, const struct link *link)
{
    struct dependency found[MOST_LINK_DEPENDENCIES];
    for (size_t i = link_dependencies(link, enablings->timeline, found); i--;)
        add_dependency(enablings, &found[i]);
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
    bool global = flags && instance->count == enablings->ranks;
    for (const struct member *member = instance->members; member < end; member++)
        global &= member->posted.event == member->completed.event;
    for (const struct member *member = instance->members; member < end; member++)
        spool_put(
            &enablings->arrivals,
            &(struct arrival){member->posted.enter_ticks,
                              strand_id(member->rank, event_thread(member->posted.event)),
                              member->completed.event, member->completed.exit_ticks,
                              member->class == CLASS_WINDOW_SYNC ? WAIT_ONE_SIDED : WAIT_COLLECTIVE,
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
