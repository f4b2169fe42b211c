/* Where a thread shows what it has lately let go, such as a lock, to a thread that has waited.
 *
 * Each thread writes only to its own cache lines, which others read only for a call that becomes an
 * event. So locks and tasks that nobody waits for move no data between cores. */
#pragma once

#include "core/process/state.h"
#include "util/hash.h"

#define HAND_OVER_BITS 4
#define CACHE_LINE_BYTES 128 /* Some processors fetch lines of 64 in pairs. */
#define ON_OWN_LINES __attribute__((aligned(CACHE_LINE_BYTES)))

/* A moment at which one thread let another go on. See SYNC_CAUSE_EVENT. */
struct cause {
    uint64_t ticks; /* Zero if it is not known. */
    uint64_t event;
};

/* A cause, with what it is the cause of. */
struct hand_over {
    uint64_t key;
    struct cause cause;
};

struct hand_overs {
    struct hand_over latest[1U << HAND_OVER_BITS];
    struct hand_overs *next;
} ON_OWN_LINES;

HOT void hand_over_show(struct hand_over *place, uint64_t key, struct cause cause)
{
    SHOW(place->cause.ticks, 0);
    PUBLISH(place->key, key);
    PUBLISH(place->cause.event, cause.event);
    PUBLISH(place->cause.ticks, cause.ticks);
}

/* Unknown if it has another key, or is just being written. */
struct cause hand_over_read(const struct hand_over *place, uint64_t key);

HOT size_t hand_overs_place(uint64_t key)
{
    return key * HASH_MULTIPLIER >> (64 - HAND_OVER_BITS);
}

HOT void hand_overs_show(struct hand_overs *own, uint64_t key, struct cause cause)
{
    hand_over_show(&own->latest[hand_overs_place(key)], key, cause);
}

/* From now on other threads look at these, which must never be freed. */
void hand_overs_enlist(struct hand_overs *own);

/* The latest that another thread has shown for the key, from `from_ticks` to `to_ticks`. */
struct cause hand_overs_find(const struct hand_overs *own, uint64_t key, uint64_t from_ticks,
                             uint64_t to_ticks);
