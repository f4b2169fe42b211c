/* A model of MPI that runs random programs, and keeps each rank's events as the recorder would.
 *
 * It has its own queues and matches by the standard's rules, so it knows nothing of message
 * counters. */
#pragma once

#include <stdlib.h>

#include "support/testing.h"
#include "trace/message_counters.h"

enum {
    RANKS = 3,
    STEPS = 10,
    MAX_MESSAGES = RANKS * STEPS * 2,
};

enum model_call {
    SEND,
    SSEND,
    RECV,
    SENDRECV,
    ISEND,
    ISSEND,
    IRECV,
    WAITALL,
    WAITANY,
    BARRIER, /* The collectives. */
    IBARRIER,
    BCAST,
    IBCAST,
    CALLS
};

static const struct call_record model_calls[CALLS] = {
    {SEND, CLASS_SEND, "MPI_Send"},
    {SSEND, CLASS_SEND, "MPI_Ssend"},
    {RECV, CLASS_RECEIVE, "MPI_Recv"},
    {SENDRECV, CLASS_SEND_RECEIVE, "MPI_Sendrecv"},
    {ISEND, CLASS_SEND, "MPI_Isend"},
    {ISSEND, CLASS_SEND, "MPI_Issend"},
    {IRECV, CLASS_RECEIVE, "MPI_Irecv"},
    {WAITALL, CLASS_COMPLETION, "MPI_Waitall"},
    {WAITANY, CLASS_COMPLETION, "MPI_Waitany"},
    {BARRIER, CLASS_BARRIER, "MPI_Barrier"},
    {IBARRIER, CLASS_BARRIER, "MPI_Ibarrier"},
    {BCAST, CLASS_ONE_TO_ALL, "MPI_Bcast"},
    {IBCAST, CLASS_ONE_TO_ALL, "MPI_Ibcast"},
};

struct step {
    enum model_call call;
    int32_t peer, tag;
    int32_t send_peer, send_tag; /* Of an MPI_Sendrecv. */
    bool buffered;
    uint64_t choice; /* Which of the open requests a wait names. */
};

/* One side of a message, or a part in a collective. */
struct side {
    int32_t rank, peer, tag;
    bool sends, buffered, matched;
    bool open, awaited; /* As a request. */
    bool finished;
    const struct side *other;
    uint64_t event;
    size_t ordinal; /* Of a collective, from 1. */
};

struct process {
    struct step program[STEPS];
    size_t length, next;
    bool inside;
    uint64_t since; /* The moment of its latest move. */
    uint64_t message_bytes;
    const struct step *collectives[STEPS]; /* That it has entered. */
    size_t collective_count;
    struct chunk *chunk;
    struct message_counters message_counters;
};

struct model {
    uint64_t random;
    uint64_t moment; /* Counts the moves. */
    struct process ranks[RANKS];
    struct side sides[MAX_MESSAGES]; /* In the order they were posted. */
    size_t side_count;
};

#define EACH_SIDE(each, model)                                                                     \
    for (struct side * (each) = (model)->sides; (each) < (model)->sides + (model)->side_count;     \
         (each)++)

static void add_step(struct process *process, struct step step)
{
    if (process->length < STEPS)
        process->program[process->length++] = step;
}

/* Most messages have both sides, in some order, so that programs get some way before they hang. */
static void add_message(struct model *model, bool plain)
{
    static const int32_t tags[] = {1, 2, 1 + TAG_BUCKETS};
    static const enum model_call sends[] = {SEND, ISEND, ISEND, SSEND, ISSEND};
    uint64_t *random = &model->random;
    const int32_t from = (int32_t)random_below(random, RANKS);
    const int32_t to = (int32_t)random_below(random, RANKS);
    const int32_t tag = tags[random_below(random, plain ? 2 : 3)];
    struct step send = {sends[random_below(random, COUNT_OF(sends))], to, tag};
    struct step receive = {random_below(random, 3) ? IRECV : RECV, from, tag};
    send.buffered = send.call != SSEND && send.call != ISSEND && random_below(random, 2);
    receive.peer = plain || random_below(random, 4) ? from : PEER_ANY;
    receive.tag = plain || random_below(random, 6) ? tag : TAG_ANY;
    if (random_below(random, 8) == 0)
        receive = (struct step){SENDRECV, receive.peer, receive.tag, from, 2, send.buffered};
    if (random_below(random, 12))
        add_step(&model->ranks[from], send);
    if (random_below(random, 12))
        add_step(&model->ranks[to], receive);
}

static struct step any_collective(uint64_t *random)
{
    const enum model_call call = BARRIER + random_below(random, CALLS - BARRIER);
    return (struct step){call, call < BCAST ? PEER_NONE : (int32_t)random_below(random, RANKS),
                         TAG_NONE};
}

/* Now and then, a member makes another call or names another root. */
static void add_collective(struct model *model)
{
    const struct step usual = any_collective(&model->random);
    for (int rank = 0; rank < RANKS; rank++)
        add_step(&model->ranks[rank],
                 random_below(&model->random, 8) ? usual : any_collective(&model->random));
}

static void write_programs(struct model *model, bool plain)
{
    uint64_t *random = &model->random;
    for (int round = 0; round < STEPS; round++) {
        add_message(model, plain);
        if (random_below(random, 2))
            add_step(&model->ranks[random_below(random, RANKS)],
                     (struct step){random_below(random, 3) ? WAITALL : WAITANY,
                                   .choice = random_word(random)});
        if (!random_below(random, 5))
            add_collective(model);
    }
}

static void post_side(struct model *model, struct side new)
{
    EACH_SIDE (other, model) {
        struct side *send = new.sends ? &new : other;
        struct side *receive = new.sends ? other : &new;
        if (!other->ordinal && !other->matched && !new.matched && other->sends != new.sends &&
            send->peer == receive->rank &&
            (receive->peer == PEER_ANY || receive->peer == send->rank) &&
            (receive->tag == TAG_ANY || receive->tag == send->tag)) {
            send->matched = receive->matched = true;
            new.other = other;
            other->other = &model->sides[model->side_count];
        }
    }
    model->sides[model->side_count++] = new;
}

/* A collective needs the same call from its root, or without one from every member. */
static void join_collective(struct model *model, int32_t rank, const struct step *step)
{
    struct process *process = &model->ranks[rank];
    const bool blocks = step->call == BARRIER || step->call == BCAST;
    process->collectives[process->collective_count++] = step;
    model->sides[model->side_count++] =
        (struct side){rank,
                      step->peer,
                      TAG_NONE,
                      .open = !blocks,
                      .awaited = blocks,
                      .event = process->chunk->first_event + process->chunk->row_count,
                      .ordinal = process->collective_count};
    EACH_SIDE (side, model) {
        if (!side->ordinal)
            continue;
        const struct step *own = model->ranks[side->rank].collectives[side->ordinal - 1];
        side->matched = true;
        for (int32_t member = 0; member < RANKS; member++) {
            const struct step *other = model->ranks[member].collectives[side->ordinal - 1];
            if (own->peer == PEER_NONE || own->peer == member)
                side->matched &= other && other->call == own->call && other->peer == own->peer;
        }
    }
}

static void close_chunk(struct process *process)
{
    struct chunk *chunk = process->chunk;
    message_counters_add_chunk(&process->message_counters, chunk);
    chunk->first_event += chunk->row_count;
    chunk->row_count = chunk->signature_count = 0;
}

static uint64_t next_event(const struct process *process)
{
    return process->chunk->first_event + process->chunk->row_count;
}

static void record(struct process *process, enum event_kind kind, uint32_t flags, uint64_t object,
                   int32_t peer, int32_t tag)
{
    struct chunk *chunk = process->chunk;
    const uint16_t call = (uint16_t)process->program[process->next].call;
    chunk->signatures[chunk->signature_count] = (struct signature){
        0, object, process->message_bytes, peer, tag, call, (uint16_t)kind, flags};
    chunk->rows[chunk->row_count++] = row_of(chunk->signature_count++, 1, 1);
}

static void enter(struct model *model, int32_t rank)
{
    struct process *process = &model->ranks[rank];
    const struct step *step = &process->program[process->next];
    const enum model_call call = step->call;
    const bool blocks = call <= SENDRECV;
    uint64_t choice = step->choice;
    process->inside = true;
    if (call >= BARRIER)
        join_collective(model, rank, step);
    if (call == SENDRECV)
        post_side(model, (struct side){rank, step->send_peer, step->send_tag, true, step->buffered,
                                       .awaited = true});
    if (call <= IRECV)
        post_side(model,
                  (struct side){rank, step->peer, step->tag,
                                call != RECV && call != IRECV && call != SENDRECV, step->buffered,
                                false, !blocks, blocks, .event = next_event(process)});
    EACH_SIDE (side, model)
        if ((call == WAITALL || call == WAITANY) && side->rank == rank && side->open)
            side->awaited = (choice >>= 2) & 3;
}

static bool is_complete(const struct side *side)
{
    return side->matched || (side->sends && side->buffered);
}

static bool may_leave(struct model *model, int32_t rank)
{
    const struct process *process = &model->ranks[rank];
    const enum model_call call = process->program[process->next].call;
    size_t awaited = 0;
    size_t complete = 0;
    EACH_SIDE (side, model) {
        awaited += side->rank == rank && side->awaited;
        complete += side->rank == rank && side->awaited && is_complete(side);
    }
    return complete == awaited || (call == WAITANY && complete);
}

static void leave(struct model *model, int32_t rank)
{
    struct process *process = &model->ranks[rank];
    const struct step *step = &process->program[process->next];
    bool may_complete = true;
    EACH_SIDE (side, model) {
        if (side->rank != rank || !side->awaited)
            continue;
        side->awaited = false;
        if (!may_complete || !is_complete(side))
            continue;
        const int32_t peer = side->sends || side->ordinal ? side->peer : side->other->rank;
        const int32_t tag = side->sends || side->ordinal ? side->tag : side->other->tag;
        if (side->open)
            record(process, EVENT_COMPLETE, 0, next_event(process) - side->event, peer, tag);
        else if (!side->ordinal)
            record(process, side->sends ? EVENT_SEND : EVENT_RECEIVE, 0, COMMUNICATOR_WORLD, peer,
                   tag);
        side->open = false;
        side->finished = true;
        may_complete = step->call != WAITANY;
    }
    if (step->call >= BARRIER)
        record(process, EVENT_COLLECTIVE,
               step->call == IBARRIER || step->call == IBCAST ? FLAG_REQUEST : 0,
               COMMUNICATOR_WORLD, step->peer, TAG_NONE);
    else if (step->call >= ISEND && step->call <= IRECV)
        record(process, step->call == IRECV ? EVENT_POST : EVENT_SEND,
               FLAG_REQUEST | (step->call == ISSEND ? FLAG_SYNCHRONOUS : 0), COMMUNICATOR_WORLD,
               step->peer, step->tag);
    if (random_below(&model->random, 4) == 0)
        close_chunk(process);
    process->inside = false;
    process->next++;
}

static bool can_move(struct model *model, int32_t rank)
{
    const struct process *process = &model->ranks[rank];
    return process->inside ? may_leave(model, rank) : process->next < process->length;
}

/* Has some rank enter or leave a call. False if none can. */
static bool move(struct model *model)
{
    const uint64_t first = random_below(&model->random, RANKS);
    for (uint64_t i = 0; i < RANKS; i++) {
        const int32_t rank = (int32_t)((first + i) % RANKS);
        if (can_move(model, rank)) {
            (model->ranks[rank].inside ? leave : enter)(model, rank);
            model->ranks[rank].since = ++model->moment;
            return true;
        }
    }
    return false;
}
