#include "wrappers/openmp/hand_overs.h"

static struct hand_overs *all;

struct cause hand_over_read(const struct hand_over *place, uint64_t key)
{
    const uint64_t ticks = PUBLISHED(place->cause.ticks);
    const uint64_t event = PUBLISHED(place->cause.event);
    const bool is_whole = PUBLISHED(place->key) == key && PUBLISHED(place->cause.ticks) == ticks;
    return is_whole ? (struct cause){ticks, event} : (struct cause){0};
}

void hand_overs_enlist(struct hand_overs *own)
{
    own->next = PUBLISHED(all);
    while (!__atomic_compare_exchange_n(&all, &own->next, own, true, __ATOMIC_RELEASE,
                                        __ATOMIC_ACQUIRE)) {
    }
}

struct cause hand_overs_find(const struct hand_overs *own, uint64_t key, uint64_t from_ticks,
                             uint64_t to_ticks)
{
    struct cause latest = {0};
    for (const struct hand_overs *other = PUBLISHED(all); other; other = other->next) {
        const struct cause cause = hand_over_read(&other->latest[hand_overs_place(key)], key);
        if (other != own && cause.ticks >= from_ticks && cause.ticks <= to_ticks &&
            cause.ticks > latest.ticks)
            latest = cause;
    }
    return latest;
}
