/* handovers_gather: finds the ends of hand-overs in the events. */

#include "analysis/engine/shuffle.h"
#include "analysis/match/accesses.h"
#include "analysis/match/carry.h"
#include "analysis/match/handovers.h"
#include "analysis/model/own_ranks.h"
#include "trace/skips.h"

/* The ranks of a window's open access or exposure epoch. */
struct group {
    uint64_t window, exposes;
    struct array peers;
};

struct held_lock {
    uint64_t window;
    int64_t target;
    uint64_t flags, locked_ticks;
};

/* A non-blocking neighbourhood collective. */
struct open_exchange {
    uint64_t event, communicator, number;
};

struct gathering {
    struct worker *worker;
    const struct timeline *timeline;
    struct shuffle shuffle;
    const struct rank *rank;
    struct table groups, sequences, locks, exchanges;
    bool has_windows;
    struct accesses accesses;
};

static bool has_windows(const struct rank *rank)
{
    bool any = false;
    TABLE_EACH (const struct communicator_record, record, &rank->communicators)
        any |= (record->flags & COMMUNICATOR_WINDOW) != 0;
    TABLE_EACH (const struct object_total, total, &rank->objects)
        any |= total->kind == EVENT_EPOCH_OPEN;
    return any;
}

bool rank_has_handovers(const struct rank *rank)
{
    bool any = rank->neighbours.count || has_windows(rank);
    TABLE_EACH (const struct thread_facts, thread, &rank->threads)
        any |= thread->total.flows || thread->total.pairs;
    return any;
}

/* Kinds that go by time are in its order. For the others, the id says all, and the giver is first.
 */
static void send_party(void *context, const struct event *event, struct party party)
{
    struct gathering *work = context;
    party.rank = work->rank->number;
    party.event = event->id;
    party.enter_ticks = event->enter_ticks;
    party.exit_ticks = event->exit_ticks;
    party.flags |= event->untimed ? PARTY_UNTIMED : 0;
    if (party.kind >= HANDOVER_LOCK)
        party.order = order_of_ns(timeline_ns(work->timeline, party.rank,
                                              party.takes ? party.exit_ticks : party.enter_ticks));
    /* A coarse clock can give a lock's return and its own unlock the same time. */
    party.order -= party.kind == HANDOVER_LOCK && party.flags & PARTY_LOCKING && party.takes;
    shuffle_put(&work->shuffle,
                (uint32_t)(hash_word(party.subject, party.id) % work->worker->exchange->workers),
                &party);
}

/* The number of the latest under this key, after so many more. */
static uint64_t number_in(struct gathering *work, uint64_t key, uint64_t more)
{
    struct sequence *sequence =
        table_get(work->worker->carry ? &work->worker->carry->handovers : &work->sequences, &key);
    return sequence ? sequence->count += more : 0;
}

static uint64_t subject_of_epoch(const struct gathering *work, uint64_t window, bool exposes,
                                 uint64_t peer)
{
    const uint64_t own = work->rank->number;
    return hash_word(hash_word(window, exposes ? own : peer), exposes ? peer : own);
}

/* The k-th access epoch of an origin that has some target is that target's k-th exposure to it. */
static void add_member(struct gathering *work, const struct event *event, const struct group *group,
                       uint64_t peer)
{
    const bool opens = event->signature->kind == EVENT_EPOCH_OPEN;
    const uint64_t subject = subject_of_epoch(work, group->window, group->exposes, peer);
    const uint64_t id = number_in(work, subject + group->exposes, opens);
    if (opens || !group->exposes)
        send_party(work, event,
                   (struct party){HANDOVER_POST, subject, id, .takes = !group->exposes});
    if (!opens)
        send_party(work, event,
                   (struct party){HANDOVER_COMPLETE, subject, id, .takes = group->exposes});
}

static void follow_group(struct gathering *work, const struct event *event)
{
    const struct signature *signature = event->signature;
    struct group *group = table_get(
        &work->groups, (uint64_t[]){signature->object, !!(signature->flags & FLAG_EXPOSURE)});
    if (!group)
        return;
    group->peers.item_size = sizeof(uint64_t);
    if (signature->flags & FLAG_PART) {
        array_push(&group->peers, &(uint64_t){(uint64_t)signature->peer});
        add_member(work, event, group, (uint64_t)signature->peer);
        return;
    }
    if (signature->kind == EVENT_EPOCH_CLOSE)
        ARRAY_EACH (const uint64_t, peer, &group->peers)
            add_member(work, event, group, *peer);
    group->peers.count = 0;
}

/* A library may put off taking the lock until a flush or the unlock. */
static void follow_lock(struct gathering *work, const struct event *event)
{
    const struct signature *signature = event->signature;
    const struct held_lock wanted = {signature->object, signature->peer,
                                     signature->flags & FLAG_EXCLUSIVE ? PARTY_EXCLUSIVE : 0,
                                     event->exit_ticks};
    if (signature->kind == EVENT_EPOCH_OPEN)
        table_put(&work->locks, &wanted);
    struct held_lock *held = table_find(&work->locks, &wanted);
    if (!held && signature->kind == EVENT_FLUSH)
        held = table_find(&work->locks, &(struct held_lock){signature->object, PEER_ANY});
    if (!held)
        return;
    struct party party = {HANDOVER_LOCK,
                          held->window,
                          .takes = true,
                          .target = held->target,
                          .since_ticks = held->locked_ticks,
                          .flags = held->flags |
                                   (signature->kind == EVENT_EPOCH_OPEN ? PARTY_LOCKING : 0)};
    if (!event->untimed)
        send_party(work, event, party);
    if (signature->kind != EVENT_EPOCH_CLOSE)
        return;
    party.takes = false;
    if (!event->untimed)
        send_party(work, event, party);
    table_remove(&work->locks, held);
}

static void take_from_neighbours(struct gathering *work, const struct event *event,
                                 struct open_exchange exchange)
{
    const struct array *neighbours = &work->rank->neighbours;
    const struct communicator_record *channel =
        table_find(&work->rank->communicators, &exchange.communicator);
    const uint64_t topology = channel && channel->call ? channel->parent : exchange.communicator;
    for (size_t i = array_count_up_to(neighbours, topology); i--;) {
        const struct neighbour_record *neighbour = array_at(neighbours, i);
        if (neighbour->communicator != topology)
            break;
        send_party(work, event,
                   (struct party){HANDOVER_NEIGHBOUR,
                                  hash_word(exchange.communicator, neighbour->peer),
                                  exchange.number, .takes = true});
    }
}

static void follow_exchange(struct gathering *work, const struct event *event)
{
    const struct signature *signature = event->signature;
    if (signature->kind == EVENT_COMPLETE) {
        struct open_exchange *open =
            table_find(&work->exchanges, &(uint64_t){request_of(signature, event->id)});
        if (open) {
            take_from_neighbours(work, event, *open);
            table_remove(&work->exchanges, open);
        }
    } else if (rank_collective(work->rank, signature->call, signature->object)->class ==
               CLASS_NEIGHBOURS) {
        struct open_exchange exchange = {event->id, signature->object,
                                         number_in(work, signature->object, true)};
        send_party(work, event,
                   (struct party){HANDOVER_NEIGHBOUR,
                                  hash_word(signature->object, work->rank->number),
                                  exchange.number});
        if (signature->flags & FLAG_REQUEST)
            table_put(&work->exchanges, &exchange);
        else
            take_from_neighbours(work, event, exchange);
    }
}

/* Any epoch may have ended in it. */
static void follow_skip(struct gathering *work, const struct event *skip)
{
    TABLE_EACH (struct group, group, &work->groups)
        group->peers.count = 0;
    table_free(&work->locks);
    TALLY_EACH (tally, skip) {
        const bool exposes = tally.flags & FLAG_EXPOSURE;
        if (tally.kind == EVENT_EPOCH_OPEN)
            number_in(work,
                      subject_of_epoch(work, tally.object, exposes, (uint64_t)tally.peer) + exposes,
                      tally.count);
        else if (tally.kind == EVENT_COLLECTIVE &&
                 rank_collective(work->rank, tally.call, tally.object)->class == CLASS_NEIGHBOURS)
            number_in(work, tally.object, tally.count);
    }
}

static void add_event(void *context, const struct event *event)
{
    struct gathering *work = context;
    const struct signature *signature = event->signature;
    const unsigned kind = signature->kind;
    const bool is_marker = kind >= EVENT_PAIR_BEGIN && kind <= EVENT_PICK_UP;
    if (work->has_windows)
        accesses_add(&work->accesses, event);
    if (is_marker && signature->peer == PEER_OUTSIDE)
        return; /* Pruning took its beginning. */
    if (is_marker)
        send_party(work, event,
                   (struct party){kind <= EVENT_PAIR_END ? HANDOVER_PAIR : HANDOVER_FLOW,
                                  signature->object, event_value(event, 0),
                                  .takes = kind == EVENT_PAIR_END || kind == EVENT_PICK_UP});
    else if ((kind == EVENT_EPOCH_OPEN || kind == EVENT_EPOCH_CLOSE) &&
             (signature->peer == PEER_NONE || signature->flags & FLAG_PART))
        follow_group(work, event);
    else if (kind >= EVENT_EPOCH_OPEN && kind <= EVENT_FLUSH)
        follow_lock(work, event);
    else if ((kind == EVENT_COLLECTIVE || kind == EVENT_COMPLETE) && work->rank->neighbours.count)
        follow_exchange(work, event);
    else if (kind == EVENT_SKIP)
        follow_skip(work, event);
}

static bool go_on(void *context)
{
    struct gathering *work = context;
    shuffle_poll(&work->shuffle);
    return worker_may_go_on(work->worker);
}

static void read_rank(void *context, struct rank *rank)
{
    struct gathering *work = context;
    work->rank = rank;
    work->has_windows = has_windows(rank);
    accesses_open(&work->accesses, rank, send_party, work);
    if (go_on(work) && rank_has_handovers(rank))
        rank_walk_events(work->worker->run, rank,
                         &(struct walker){add_event, go_on, work, .with_untimed = true});
    accesses_close(&work->accesses);
    TABLE_EACH (struct group, group, &work->groups)
        array_free(&group->peers);
    table_free(&work->groups);
    table_free(&work->sequences);
    table_free(&work->locks);
    table_free(&work->exchanges);
}

void handovers_gather(struct worker *worker, const struct timeline *timeline,
                      struct sorter *parties)
{
    struct gathering work = {worker,
                             timeline,
                             .groups = TABLE_OF(struct group, 2),
                             .sequences = TABLE_OF(struct sequence, 1),
                             .locks = TABLE_OF(struct held_lock, 2),
                             .exchanges = TABLE_OF(struct open_exchange, 1)};
    sorter_open(parties, worker, sizeof(struct party), PARTY_KEY_WORDS);
    shuffle_open(&work.shuffle, worker, sizeof(struct party), sorter_put_rows, parties);
    own_ranks_each(worker, rank_load_totals, read_rank, &work);
    shuffle_close(&work.shuffle);
}
