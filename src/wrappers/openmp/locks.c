#include "wrappers/openmp/locks.h"

#include "wrappers/openmp/member.h"

/* None if the thread itself has had the lock last. */
static struct cause find_release(const struct member *member, const struct omp_call *call)
{
    const struct hand_overs *own = &member->hand_overs;
    const struct cause before =
        hand_over_read(&own->latest[hand_overs_place(call->key)], call->key);
    return hand_overs_find(own, call->key, before.ticks, clock_ticks());
}

bool lock_enter(enum thread_call call, uint64_t key, uint64_t return_address)
{
    struct member *member = member_at_work();
    if (!member)
        return false;
    const struct omp_call acquiring = {(uint16_t)call, .site = member_site(member, return_address),
                                       .key = key, .find_cause = find_release};
    member_enter(member, acquiring, member_now(member));
    return true;
}

static void forget(struct member *member, uint32_t place)
{
    for (member->lock_count--; place < member->lock_count; place++)
        member->locks[place] = member->locks[place + 1];
}

void lock_acquired(enum thread_call call)
{
    struct member *member = member_in(call);
    if (!member)
        return;
    if (UNLIKELY(member->lock_count == MAX_HELD_LOCKS))
        forget(member, 0);
    member->locks[member->lock_count++] = (struct held_lock){member->call->key, member->call->site};
    member->flags |= FLAG_HOLDING;
    member_leave(member, clock_ticks(), 0);
}

void lock_release(uint64_t key)
{
    struct member *member = member_at_work();
    uint32_t after = member ? member->lock_count : 0;
    while (after && member->locks[after - 1].key != key)
        after--;
    if (!after)
        return;
    struct site *site = member->locks[after - 1].site;
    forget(member, after - 1);
    if (!member->lock_count)
        member->flags &= ~(uint32_t)FLAG_HOLDING;
    const uint64_t now = member_now(member);
    member_enter(member, (struct omp_call){CALL_OMP_RELEASE, .site = site}, now);
    hand_overs_show(&member->hand_overs, key, member_cause(member, now));
    member_leave(member, now, 0);
}
