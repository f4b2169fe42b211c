#include "core/modules/registry.h"

#include "core/process/state.h"

#define MAX_TRIES 128

uint32_t registry_place(struct registry *registry, uint64_t identity, bool *is_new)
{
    identity |= 1;
    for (uint32_t tries = 0; tries < MAX_TRIES; tries++) {
        uint32_t place = ((identity >> 32) + tries) % REGISTRY_PLACES;
        uint64_t found = __atomic_load_n(&registry->identities[place], __ATOMIC_RELAXED);
        *is_new =
            !found && __atomic_compare_exchange_n(&registry->identities[place], &found, identity,
                                                  false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
        if (*is_new || found == identity)
            return place;
    }
    return REGISTRY_FULL;
}

void registry_ready(struct registry *registry, uint32_t place)
{
    __atomic_store_n(&registry->unpublished[place], true, __ATOMIC_SEQ_CST);
    __atomic_store_n(&registry->any_unpublished, true, __ATOMIC_SEQ_CST);
}

void registry_publish(struct registry *registry, void (*publish)(void *context, uint32_t place),
                      void *context)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (!__atomic_load_n(&registry->any_unpublished, __ATOMIC_ACQUIRE))
        return;
    SHIELD;
    HOLD(&lock);
    __atomic_store_n(&registry->any_unpublished, false, __ATOMIC_SEQ_CST);
    for (uint32_t place = 0; place < REGISTRY_PLACES; place++) {
        if (__atomic_load_n(&registry->unpublished[place], __ATOMIC_SEQ_CST)) {
            __atomic_store_n(&registry->unpublished[place], false, __ATOMIC_RELAXED);
            publish(context, place);
        }
    }
}
