#include "wrappers/openmp/teams.h"

#include "core/sample/signal_stack.h"

#define TICKET_TICKS (UINT64_C(1) << (64 - TICKET_ADDRESS_BITS))

THREAD_LOCAL struct seat *this_seat;

static struct cause find_fork(const struct member *member, const struct omp_call *call)
{
    (void)member;
    return call->seat->team->fork;
}

/* Every thread that looks finds the same. After a cancellation, some may not have come at all. */
static struct cause find_last_arrival(const struct member *member, const struct omp_call *call)
{
    const ptrdiff_t offset = (const char *)call->arrival - (const char *)call->seat;
    const struct team *team = call->seat->team;
    struct cause last = {0};
    for (uint32_t i = 0; team->size <= MAX_TEAM_SIZE && i < team->size; i++) {
        const struct cause arrival =
            hand_over_read((const void *)((const char *)&team->seats[i] + offset), call->key);
        if (arrival.ticks < team->fork.ticks ||
            arrival.ticks > member->exit_ticks + member->long_ticks)
            return (struct cause){0};
        last = arrival.ticks > last.ticks ? arrival : last;
    }
    return last;
}

/* Only the pages of the seats that are used take memory. */
static struct team *map_team(void)
{
    SHIELD;
    struct team *team = stack_map(sizeof *team);
    return (uintptr_t)team >> TICKET_ADDRESS_BITS ? NULL : team;
}

HOT struct team *free_team(struct member *leader)
{
    struct team **team = &leader->teams;
    while (*team && (*team)->is_active)
        team = &(*team)->inner;
    return LIKELY(*team) ? *team : (*team = map_team());
}

HOT struct region *show_region(struct team *team, const struct region *region)
{
    struct region *shown =
        &team->regions[region->return_address * HASH_MULTIPLIER >> (64 - TEAM_REGION_BITS)];
    if (shown->data != region->data || shown->function != region->function ||
        shown->return_address != region->return_address || shown->runtime != region->runtime ||
        shown->first_word != region->first_word || !shown->team) {
        *shown = *region;
        shown->team = team;
    }
    return shown;
}

static void resize(struct team *team, uint32_t size)
{
    team->long_ticks = clock_ticks_in((int64_t)long_sync_ns(size));
    team->asked_size = size;
}

uint64_t team_fork(const struct region *region, uint32_t asked_size)
{
    if (!is_recording() || !SHOWN(threads_recorded_from_ticks) || this_thread.sync_call ||
        this_thread.frame || this_thread.starting || this_thread.finalizing || this_thread.internal)
        return 0;
    struct member *leader = member_attach();
    struct team *team = leader ? free_team(leader) : NULL;
    if (!team)
        return 0;
    if (UNLIKELY(team->asked_size != asked_size))
        resize(team, asked_size);
    if (UNLIKELY(team->size != asked_size))
        SHOW(team->size, asked_size);
    const struct region *shown = show_region(team, region);
    struct site *site = member_site(leader, region->return_address);
    const uint64_t now = member_now(leader);
    member_enter(leader, (struct omp_call){CALL_OMP_FORK, .site = site}, now);
    const struct cause fork = member_cause(leader, now);
    SHOW(team->fork.event, fork.event);
    SHOW(team->fork.ticks, fork.ticks);
    PUBLISH(team->is_active, true);
    team->split_level = 0;
    team->seats[0].member = leader;
    return (uintptr_t)shown | team->ended_to_ticks << TICKET_ADDRESS_BITS;
}

HOT void begin_work(struct seat *seat, uint64_t now)
{
    struct member *member = seat->member;
    seat->site = member->enclosing = member->call->site;
    member->flags |= FLAG_IN_TEAM;
    member_leave(member, now, 0);
    seat->barrier_count = 0;
    seat->share_ticks = seat->phase_ticks = member->exit_ticks;
    this_seat = seat;
}

bool share_lead(uint64_t ticket, uint32_t team_size)
{
    struct team *team = region_of(ticket)->team;
    struct seat *seat = team->seats;
    struct member *leader = seat->member;
    if (UNLIKELY(!is_recording() || team_size == 1)) {
        PUBLISH(team->is_active, false);
        member_withdraw(leader);
        return false;
    }
    if (UNLIKELY(team->size != team_size))
        SHOW(team->size, team_size);
    seat->team = team;
    seat->outer = this_member ? this_seat : NULL;
    seat->outer_site = leader->enclosing;
    seat->outer_long_ticks = leader->long_ticks;
    leader->long_ticks = team->long_ticks;
    this_member = leader;
    begin_work(seat, clock_ticks());
    return true;
}

/* When the worker's last region ended, if that and the idling since were both short. Else zero. */
HOT uint64_t near_end(const struct member *worker, uint64_t ticket, uint64_t now)
{
    const uint64_t since_ticks = now - worker->call->enter_ticks;
    const uint64_t low_bits = ticket >> TICKET_ADDRESS_BITS;
    const uint64_t idle_ticks = (now - low_bits) % TICKET_TICKS;
    return low_bits && since_ticks < MIN(worker->long_ticks, TICKET_TICKS) &&
                   idle_ticks <= since_ticks
               ? now - idle_ticks
               : 0;
}

bool share_follow(uint64_t ticket, uint32_t index)
{
    struct team *team = region_of(ticket)->team;
    this_seat = NULL;
    if (UNLIKELY(!is_recording() || index >= MAX_TEAM_SIZE))
        return false;
    struct seat *seat = &team->seats[index];
    seat->team = team;
    const struct member *before = seat->member;
    struct member *worker = worker_take(seat);
    if (UNLIKELY(!worker))
        return false;
    struct site *site =
        sites_find(&worker->sites, region_of(ticket)->return_address, &worker->sites.unknown);
    const uint64_t now = clock_ticks();
    worker_end_join(worker, worker == before ? near_end(worker, ticket, now) : 0);
    worker->long_ticks = team->long_ticks;
    const struct omp_call idle = {CALL_OMP_IDLE, .site = site, .seat = seat,
                                  .find_cause = find_fork};
    member_enter(worker, idle, worker->exit_ticks);
    begin_work(seat, now);
    return true;
}

/* A thread that ends a long phase may be waited for, and then its call must have an id of its own.
 */
HOT void arrive(struct seat *seat, struct omp_call call, uint64_t now)
{
    call.seat = seat;
    call.phase_ticks = seat->phase_ticks;
    call.is_event = now - seat->phase_ticks >= seat->member->long_ticks;
    member_enter(seat->member, call, now);
}

void share_end(void)
{
    struct member *member = member_after_work();
    if (UNLIKELY(!member))
        return;
    struct seat *seat = this_seat;
    const bool leads = seat == seat->team->seats;
    const uint64_t now = member_now(member);
    member_span(member, CALL_OMP_PARALLEL, seat->site, seat->share_ticks, now);
    sums_add(site_sums(seat->site, CALL_OMP_PARALLEL), counts_as_call(seat->share_ticks, now),
             unpaused_between(seat->share_ticks, now), 0);
    arrive(seat,
           (struct omp_call){CALL_OMP_JOIN, .site = seat->site, .arrival = &seat->join,
                             .find_cause = leads ? find_last_arrival : NULL},
           now);
    if (!leads)
        worker_give_back(seat);
}

void team_join(struct team *team)
{
    struct seat *seat = team->seats;
    if (UNLIKELY(!is_recording() || !team->is_active || this_seat != seat))
        return;
    struct member *leader = seat->member;
    const uint64_t now = member_now(leader);
    if (!seat->outer)
        leader->flags = leader->lock_count = 0;
    if (LIKELY(leader->call->id == CALL_OMP_JOIN)) {
        const bool is_long = now - team->fork.ticks >= leader->long_ticks;
        leader->call->is_event |= is_long;
        member_leave(leader, now, 0);
        if (UNLIKELY(is_long))
            workers_tell_join(team, now, leader->latest->cause);
    }
    SHOW(team->ended_from_ticks, team->fork.ticks);
    PUBLISH(team->ended_to_ticks, now);
    PUBLISH(team->is_active, false);
    leader->enclosing = seat->outer_site;
    this_seat = seat->outer;
    if (seat->outer)
        leader->long_ticks = seat->outer_long_ticks;
    else
        this_member = NULL;
}

bool barrier_enter(uint64_t return_address)
{
    struct member *member = member_at_work();
    if (UNLIKELY(!member))
        return false;
    struct seat *seat = this_seat;
    const uint64_t count = ++seat->barrier_count;
    const struct omp_call call = {CALL_OMP_BARRIER, .site = member_site(member, return_address),
                                  .arrival = &seat->barriers[count % 2], .key = count,
                                  .find_cause = find_last_arrival};
    arrive(seat, call, member_now(member));
    return true;
}

void barrier_leave(void)
{
    struct member *member = member_in(CALL_OMP_BARRIER);
    if (UNLIKELY(!member))
        return;
    struct seat *seat = this_seat;
    struct sums *sums = site_sums(member->call->site, CALL_OMP_BARRIER);
    member_leave(member, clock_ticks(), 0);
    seat->phase_ticks = member->exit_ticks;
    if (seat == seat->team->seats && counts_as_call(member->latest->enter_ticks, seat->phase_ticks))
        SHOW(sums->led_calls, sums->led_calls + 1);
}

void barrier_withdraw(void)
{
    struct member *member = member_in(CALL_OMP_BARRIER);
    if (UNLIKELY(!member))
        return;
    member_withdraw(member);
    this_seat->barrier_count--;
}
