#include "core/sync/admission.h"

#include <sched.h>
#include <sys/resource.h>

#include "core/record/threads.h"
#include "core/stream/stream.h"

#define MAX_CREDIT_NS (2 * NS_PER_S)
#define MIN_RECORDERS 64

/* A recorder costs a thread about a tenth of this. Only so many younger threads get one. */
#define GROWN_NS NS_PER_MS
#define MAX_YOUNG_THREADS 1024

/* A thread's first call of the allocator reserves so many addresses. Under a limit on those, only
 * threads that compute get recorders, which may take one part in sixteen of it. */
#define ARENA_BYTES (UINT64_C(64) << 20)
#define PART_OF_ADDRESSES 16

static bool has_few_addresses;
static uint64_t prices_ticks[PRICES], max_credit_ticks, grown_ticks;
static unsigned max_recorders, recorders, young_threads;

static THREAD_LOCAL uint64_t paid_until_ticks[PRICES];
static THREAD_LOCAL bool is_counted;

void admission_prepare(void)
{
    cpu_set_t allowed;
    const int processors =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
    max_recorders = (unsigned)MAX(MIN_RECORDERS, 2 * processors);
    struct rlimit limit;
    has_few_addresses = getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
    if (has_few_addresses)
        max_recorders =
            (unsigned)MIN(max_recorders, limit.rlim_cur / PART_OF_ADDRESSES / ARENA_BYTES);
    prices_ticks[PRICE_OF_WAKE] = clock_ticks_in(500 * NS_PER_US);
    prices_ticks[PRICE_OF_BLIND_WAIT] = clock_ticks_in(10 * NS_PER_MS);
    max_credit_ticks = clock_ticks_in(MAX_CREDIT_NS);
    grown_ticks = clock_ticks_in(GROWN_NS);
}

bool admit_event(enum price price, uint64_t lasted_ticks, uint64_t now_ticks)
{
    const uint64_t paid_ticks = MAX(paid_until_ticks[price], now_ticks) + prices_ticks[price];
    if (paid_ticks - now_ticks > max_credit_ticks)
        return lasted_ticks >= prices_ticks[price];
    paid_until_ticks[price] = paid_ticks;
    return true;
}

static bool take_one(unsigned *count, unsigned most)
{
    unsigned taken = PUBLISHED(*count);
    while (taken < most && !__atomic_compare_exchange_n(count, &taken, taken + 1, true,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
    return taken < most;
}

bool has_room_for_thread(void)
{
    return this_thread.recorder || !has_few_addresses ||
           ((is_counted || PUBLISHED(recorders) < max_recorders) &&
            time_ns(CLOCK_THREAD_CPUTIME_ID) >= GROWN_NS);
}

struct recorder *admit_thread(bool is_ending)
{
    if (this_thread.recorder)
        return this_thread.recorder;
    if (!has_room_for_thread())
        return NULL;
    if (clock_ticks() - this_thread.born_ticks < grown_ticks &&
        !take_one(&young_threads, MAX_YOUNG_THREADS))
        return NULL;
    if ((!is_ending || has_few_addresses) && !is_counted &&
        !(is_counted = take_one(&recorders, max_recorders)))
        return NULL;
    SHIELD;
    return stream_takes_events() && !threads_are_too_many() ? threads_attach() : NULL;
}

void admission_release(void)
{
    if (is_counted)
        __atomic_sub_fetch(&recorders, 1, __ATOMIC_RELAXED);
    is_counted = false;
}
