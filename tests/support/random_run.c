#include "support/random_run.h"

#include "support/testing.h"
#include "util/hash.h"

#define MAX_PENDING 6

struct pending {
    uint64_t request;
    uint64_t ready_ticks; /* It cannot complete before. */
    struct signature completion;
};

struct actor {
    struct built_thread *thread;
    int32_t rank, number;
    uint64_t now;
    bool in_region;
    struct pending pending[MAX_PENDING];
    size_t pending_count;
};

struct program {
    uint64_t random;
    uint32_t ranks;
    struct actor actors[MAX_RANDOM_RANKS][BUILT_THREADS];
};

static uint64_t below(struct program *program, uint64_t limit)
{
    return random_below(&program->random, limit);
}

static struct actor *any_actor(struct program *program)
{
    struct actor *threads = program->actors[below(program, program->ranks)];
    return &threads[below(program, BUILT_THREADS)];
}

/* Moves the actor to the end of a call that lasts beyond `ready_ticks`. Returns its start. */
static uint64_t spend(struct program *program, struct actor *actor, uint64_t ready_ticks)
{
    const uint64_t enter_ticks = actor->now + 1 + below(program, 300);
    actor->now = MAX(enter_ticks, ready_ticks) + 1 + below(program, 2000);
    return enter_ticks;
}

static uint64_t make_call(struct program *program, struct actor *actor, struct signature signature,
                          uint64_t ready_ticks)
{
    const uint64_t enter_ticks = spend(program, actor, ready_ticks);
    return put_event(actor->thread, signature, enter_ticks, actor->now);
}

/* One call of `actor` completes all but the first `kept` requests of `owner`. */
static void complete(struct program *program, struct actor *actor, struct actor *owner, size_t kept)
{
    if (owner->pending_count <= kept)
        return;
    uint64_t ready_ticks = 0;
    for (size_t i = kept; i < owner->pending_count; i++)
        ready_ticks = MAX(ready_ticks, owner->pending[i].ready_ticks);
    actor->now = MAX(actor->now, owner->now);
    const uint64_t enter_ticks = spend(program, actor, ready_ticks);
    for (size_t i = kept; i < owner->pending_count; i++) {
        struct signature signature = owner->pending[i].completion;
        signature.flags |= i > kept ? FLAG_PART : 0;
        put_follow_up(actor->thread, owner->pending[i].request, signature,
                      i > kept ? actor->now : enter_ticks, actor->now);
    }
    owner->pending_count = kept;
}

static void post(struct program *program, struct actor *actor, struct signature signature,
                 uint64_t ready_ticks)
{
    if (actor->pending_count == MAX_PENDING)
        complete(program, actor, actor, 1);
    const uint64_t request = make_call(program, actor, signature, 0);
    actor->pending[actor->pending_count++] =
        (struct pending){request, MAX(ready_ticks, actor->now),
                         call_of(CALL_WAIT, signature.peer, signature.tag, signature.bytes)};
}

/* Each pair of threads has a tag, so that none race. */
static void pass_message(struct program *program, struct actor *sender, struct actor *receiver)
{
    const uint64_t bytes = (uint64_t[]){8, 1000, 100000}[below(program, 3)];
    const int32_t tag = sender->number * BUILT_THREADS + receiver->number;
    if (below(program, 2))
        post(program, sender, call_of(CALL_ISEND, receiver->rank, tag, bytes), 0);
    else
        make_call(program, sender, call_of(CALL_SEND, receiver->rank, tag, bytes),
                  below(program, 2) ? receiver->now + 300 : 0);
    if (below(program, 2))
        post(program, receiver, call_of(CALL_IRECV, sender->rank, tag, bytes), sender->now);
    else
        make_call(program, receiver, call_of(CALL_RECV, sender->rank, tag, bytes), sender->now);
}

static void meet(struct program *program)
{
    const enum built_call call =
        (enum built_call[]){CALL_ALLREDUCE, CALL_BCAST, CALL_IBARRIER}[below(program, 3)];
    const int32_t root = call == CALL_BCAST ? (int32_t)below(program, program->ranks) : PEER_NONE;
    const struct signature signature = call_of(call, root, TAG_NONE, call == CALL_IBARRIER ? 0 : 8);
    uint64_t ready_ticks = 0;
    for (uint32_t rank = 0; rank < program->ranks; rank++) {
        struct actor *actor = program->actors[rank];
        if (actor->pending_count == MAX_PENDING)
            complete(program, actor, actor, 1);
        ready_ticks = MAX(ready_ticks, actor->now + 300);
    }
    for (uint32_t rank = 0; rank < program->ranks; rank++)
        if (call == CALL_IBARRIER)
            post(program, program->actors[rank], signature, ready_ticks);
        else
            make_call(program, program->actors[rank], signature, ready_ticks);
}

static void annotate(struct actor *actor, enum event_kind kind, const char *name)
{
    const struct region_record record = {hash_text(0, name), name};
    put_record(actor->thread->rank, &region_layout, &record);
    actor->now++;
    put_event(actor->thread,
              (struct signature){.object = record.identity, .peer = PEER_NONE, .kind = kind},
              actor->now, actor->now);
}

static void poll_once(struct program *program, struct actor *actor)
{
    struct signature signature = call_of(CALL_TEST, PEER_NONE, TAG_NONE, 0);
    signature.flags |= FLAG_POLLING;
    const uint64_t enter_ticks = spend(program, actor, actor->now + 1000);
    const uint64_t values[FOLD_VALUES] = {2 + below(program, 9), 100, 5, 20};
    put_event_with(actor->thread, signature, enter_ticks, actor->now, values, FOLD_VALUES);
}

static void take_step(struct program *program)
{
    struct actor *actor = any_actor(program);
    const uint64_t choice = below(program, 100);
    if (choice < 60) {
        pass_message(program, actor, any_actor(program));
    } else if (choice < 72) {
        complete(program, actor, actor, below(program, 500) ? 1 : 0);
    } else if (choice < 74) {
        complete(program, actor, &program->actors[actor->rank][!actor->number], 1);
    } else if (choice < 84) {
        meet(program);
    } else if (choice < 88) {
        poll_once(program, actor);
    } else if (choice < 90) {
        actor->in_region = !actor->in_region;
        annotate(actor, actor->in_region ? EVENT_BEGIN : EVENT_END, "region");
    } else {
        actor->now += below(program, 50000);
    }
}

struct built_run *random_run(uint64_t seed, uint32_t ranks, uint32_t steps)
{
    struct built_run *built = built_create(ranks);
    struct program program = {seed, ranks};
    assert_in_range(ranks, 1, MAX_RANDOM_RANKS);
    for (int32_t rank = 0; rank < (int32_t)ranks; rank++)
        for (int32_t number = 0; number < BUILT_THREADS; number++)
            program.actors[rank][number] =
                (struct actor){&built->ranks[rank].threads[number], rank, number, START_TICKS};
    for (uint32_t step = 0; step < steps; step++)
        take_step(&program);
    built_finalize(built, 0);
    return built;
}
