#include "core/sync/meetings.h"

#include "util/common.h"
#include "util/hash.h"

#define SET_BITS 10
#define WAYS 4
#define WAITER_BITS 16
#define WAITER_MASK ((UINT64_C(1) << WAITER_BITS) - 1)
#define TRIES 64

struct meeting {
    _Alignas(64) uint64_t state; /* The object, above the number of its waiters. */
    uint64_t since_ticks;
    uint64_t version; /* Odd while the rest is being written. */
    uint64_t object;
    struct wake wakes[WAKE_KINDS];
};

static struct meeting meetings[1U << SET_BITS][WAYS];

static struct meeting *set_of(uintptr_t object)
{
    return meetings[object * HASH_MULTIPLIER >> (64 - SET_BITS)];
}

static bool is_for(uint64_t state, uintptr_t object)
{
    return (state & ~WAITER_MASK) == object << WAITER_BITS;
}

struct meeting *meeting_find(uintptr_t object)
{
    struct meeting *set = set_of(object);
    for (int way = 0; way < WAYS; way++)
        if (is_for(PUBLISHED(set[way].state), object))
            return &set[way];
    return NULL;
}

/* A thread's end is kept until it is joined, so the one that has been out of use longest goes. */
static struct meeting *find_vacant(uintptr_t object)
{
    struct meeting *vacant = NULL;
    for (struct meeting *way = set_of(object); way < set_of(object) + WAYS; way++)
        if (!(PUBLISHED(way->state) & WAITER_MASK) &&
            (!vacant || PUBLISHED(way->since_ticks) < PUBLISHED(vacant->since_ticks)))
            vacant = way;
    return vacant;
}

struct meeting *meeting_enter(uintptr_t object, uint64_t ticks)
{
    for (int try = 0; try < TRIES; try++) {
        struct meeting *meeting = meeting_find(object);
        if (!meeting && !(meeting = find_vacant(object)))
            return NULL;
        uint64_t state = PUBLISHED(meeting->state);
        const uint64_t waiters = state & WAITER_MASK;
        if (waiters == WAITER_MASK || (waiters && !is_for(state, object)))
            continue;
        if (!waiters)
            PUBLISH(meeting->since_ticks, ticks);
        if (__atomic_compare_exchange_n(&meeting->state, &state,
                                        object << WAITER_BITS | (waiters + 1), false,
                                        __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
            return meeting;
    }
    return NULL;
}

void meeting_leave(struct meeting *meeting)
{
    __atomic_sub_fetch(&meeting->state, 1, __ATOMIC_RELEASE);
}

uint64_t meeting_since(const struct meeting *meeting)
{
    return PUBLISHED(meeting->state) & WAITER_MASK ? PUBLISHED(meeting->since_ticks) : 0;
}

void meeting_restart(struct meeting *meeting, uint64_t ticks)
{
    PUBLISH(meeting->since_ticks, ticks);
}

static bool begin_writing(struct meeting *meeting)
{
    for (int try = 0; try < TRIES; try++)
        if (!(__atomic_fetch_or(&meeting->version, 1, __ATOMIC_ACQ_REL) & 1))
            return true;
    return false;
}

void meeting_write(struct meeting *meeting, uintptr_t object, enum wake_kind kind, struct wake wake)
{
    if (!begin_writing(meeting))
        return;
    for (int each = 0; each < WAKE_KINDS && meeting->object != object; each++)
        PUBLISH(meeting->wakes[each].ticks, 0);
    PUBLISH(meeting->object, object);
    if (wake.ticks >= meeting->wakes[kind].ticks) {
        PUBLISH(meeting->wakes[kind].event, wake.event);
        PUBLISH(meeting->wakes[kind].ticks, wake.ticks);
    }
    __atomic_add_fetch(&meeting->version, 1, __ATOMIC_RELEASE);
}

struct wake meeting_read(const struct meeting *meeting, uintptr_t object, enum wake_kind kind)
{
    for (int try = 0; try < TRIES; try++) {
        const uint64_t version = PUBLISHED(meeting->version);
        const bool is_own = PUBLISHED(meeting->object) == object;
        const struct wake wake = {PUBLISHED(meeting->wakes[kind].event),
                                  PUBLISHED(meeting->wakes[kind].ticks)};
        if (!(version & 1) && PUBLISHED(meeting->version) == version)
            return is_own ? wake : (struct wake){0};
    }
    return (struct wake){0};
}
