#include "wrappers/openmp/workers.h"

#include "core/record/threads.h"
#include "core/sample/sampler.h"
#include "core/stream/stream.h"

static struct member *workers;

static THREAD_LOCAL struct {
    const struct member *worker; /* That it has borrowed last. */
    bool was_ready;              /* Its MPI calls took the quick way in. */
    struct recorder *recorder;   /* What it has of its own, put aside meanwhile. */
    uint32_t number;
} tenant;

static bool claim(struct member *worker, struct seat *seat)
{
    return __atomic_compare_exchange_n(&worker->lease, &seat, NULL, false, __ATOMIC_ACQUIRE,
                                       __ATOMIC_RELAXED);
}

static bool has_ended(const struct team *team, const struct member *worker)
{
    return !PUBLISHED(team->is_active) ||
           SHOWN(team->fork.ticks) > SHOWN(SHOWN(worker->call)->enter_ticks);
}

/* If the team has had other regions since, then that one was short, or the worker would have been
 * told. */
static struct join join_of(const struct member *worker, const struct team *team)
{
    const uint64_t enter_ticks = SHOWN(SHOWN(worker->call)->enter_ticks);
    const uint64_t told_ticks = PUBLISHED(worker->join.exit_ticks);
    if (told_ticks >= enter_ticks)
        return (struct join){told_ticks, worker->join.cause};
    const uint64_t to_ticks = PUBLISHED(team->ended_to_ticks);
    const bool is_latest = SHOWN(team->ended_from_ticks) <= enter_ticks;
    return (struct join){is_latest ? MAX(to_ticks, enter_ticks) : enter_ticks};
}

void worker_end_join(struct member *worker, uint64_t near_ticks)
{
    struct omp_call *call = worker->call;
    if (!call->id)
        return;
    const bool was_told = PUBLISHED(worker->join.exit_ticks) >= call->enter_ticks;
    const struct join join = LIKELY(near_ticks && !was_told) ? (struct join){near_ticks}
                                                             : join_of(worker, call->seat->team);
    call->cause = join.cause;
    call->is_event |= was_told;
    worker->flags = worker->lock_count = 0;
    member_leave(worker, join.exit_ticks, 0);
}

void workers_tell_join(const struct team *team, uint64_t ticks, struct cause cause)
{
    for (uint32_t i = 1; i < MIN(team->size, MAX_TEAM_SIZE); i++) {
        struct member *worker = SHOWN(team->seats[i].member);
        if (worker) {
            worker->join.cause = cause;
            PUBLISH(worker->join.exit_ticks, ticks);
        }
    }
}

static uint64_t report(struct sync_source *source, uint64_t ticks, struct buffer *totals)
{
    const struct member *worker = (struct member *)source;
    const struct seat *seat = PUBLISHED(worker->lease);
    const bool is_idle = seat && has_ended(seat->team, worker);
    return member_report(worker, is_idle ? join_of(worker, seat->team) : (struct join){0}, ticks,
                         totals);
}

/* One whose seat is part of a region that has begun is about to be taken by that seat's thread. */
static bool is_in_no_team(const struct member *worker, const struct seat *seat)
{
    const struct team *team = seat->team;
    return !PUBLISHED(team->is_active) ||
           (has_ended(team, worker) && (size_t)(seat - team->seats) >= SHOWN(team->size));
}

static struct member *claim_any(void)
{
    for (struct member *worker = PUBLISHED(workers); worker;
         worker = PUBLISHED(worker->next_worker)) {
        struct seat *seat = PUBLISHED(worker->lease);
        if (seat && is_in_no_team(worker, seat) && claim(worker, seat))
            return worker;
    }
    return NULL;
}

/* The oldest come first, so that a small team has the low numbers. */
static void enlist(struct member *worker)
{
    struct member **end = &workers;
    for (struct member *next = NULL; !__atomic_compare_exchange_n(
             end, &next, worker, false, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE);
         next = NULL)
        end = &next->next_worker;
}

/* It gets the calling thread's number, and whatever that has recorded. */
static struct member *create(void)
{
    struct member *worker = member_attach();
    if (!worker)
        return NULL;
    const struct recorder *recorder = worker->recorder;
    worker->exit_ticks = event_index(recorder_next_event(recorder))
                             ? MAX(recorder_last_ticks(recorder), worker->exit_ticks)
                             : threads_recorded_from_ticks;
    SHOW(worker->source.report, report);
    threads_give_up_recorder();
    stream_put_record(&team_worker_layout, &(struct team_worker_record){worker->thread});
    enlist(worker);
    return worker;
}

static void move_in(struct member *worker)
{
    SHIELD;
    threads_borrow(worker->recorder);
    sampler_take_over(worker->thread);
    worker->tenant = &tenant;
    tenant.worker = worker;
}

struct member *worker_take(struct seat *seat)
{
    struct member *worker = seat->member;
    if (UNLIKELY(!worker || !claim(worker, seat))) {
        worker = claim_any();
        SHOW(seat->member, worker = worker ? worker : create());
        if (!worker)
            return NULL;
    }
    if (UNLIKELY(worker->tenant != &tenant || tenant.worker != worker))
        move_in(worker);
    tenant.recorder = this_thread.recorder;
    tenant.number = this_thread.number;
    this_thread.recorder = worker->recorder;
    this_thread.number = worker->thread + 1;
    this_thread.ready = tenant.was_ready ? worker->recorder : NULL;
    this_member = worker;
    return worker;
}

void worker_give_back(struct seat *seat)
{
    this_member = NULL;
    tenant.was_ready = this_thread.ready;
    this_thread.ready = NULL;
    this_thread.recorder = tenant.recorder;
    this_thread.number = tenant.number;
    SHOW(this_thread.sync_call, CALL_OMP_IDLE);
    PUBLISH(seat->member->lease, seat);
}
