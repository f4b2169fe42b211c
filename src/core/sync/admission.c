#include "core/sync/admission.h"

#include <sched.h>
#include <sys/resource.h>

#include "core/record/threads.h"
#include "core/stream/stream.h"

#define MAX_CREDIT_NS (2 * NS_PER_S)

/* A recorder takes 0.6 MB of the live file, so only a few threads get one before they have
 * computed. A thread's first call of the allocator also reserves 64 MiB of addresses. Under a limit
 * on those, none of these get one, and the others may take a sixteenth of it. */
#define LIMIT_BYTES_PER_RECORDER (UINT64_C(1) << 30)
#define MIN_BUSY_RECORDERS 64
#define MAX_IDLE_RECORDERS 16
#define BUSY_NS (4 * NS_PER_MS)
#define BUSY_NS_PER_REFUSAL                                                                        \
    (100 * NS_PER_US) /* Waking up is no work, however often it is done.                           \
                       */

/* A recorder costs a thread about a tenth of this. Only so many younger threads get one. */
#define GROWN_NS NS_PER_MS
#define MAX_YOUNG_THREADS 1024

static uint64_t prices_ticks[PRICES], max_credit_ticks, grown_ticks;
static struct quota {
    unsigned taken, most;
} busy_threads, idle_threads, young_threads = {.most = MAX_YOUNG_THREADS};
static pthread_key_t exit_key;

static THREAD_LOCAL uint64_t paid_until_ticks[PRICES];
static THREAD_LOCAL int64_t refusals;

static bool take_one(struct quota *quota)
{
    unsigned taken = PUBLISHED(quota->taken);
    while (taken < quota->most &&
           !__atomic_compare_exchange_n(&quota->taken, &taken, taken + 1, true, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED)) {
    }
    return taken < quota->most;
}

static void give_back(void *quota)
{
    __atomic_sub_fetch(&((struct quota *)quota)->taken, 1, __ATOMIC_RELAXED);
}

/* Its key is younger than the recorder's, so a place is given back once the recorder is free. */
void admission_prepare(void)
{
    cpu_set_t allowed;
    const int processors =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
    struct rlimit addresses;
    if (getrlimit(RLIMIT_AS, &addresses) == 0 && pthread_key_create(&exit_key, give_back) == 0) {
        busy_threads.most = (unsigned)MIN((rlim_t)MAX(MIN_BUSY_RECORDERS, 2 * processors),
                                          addresses.rlim_cur / LIMIT_BYTES_PER_RECORDER);
        idle_threads.most = addresses.rlim_cur == RLIM_INFINITY ? MAX_IDLE_RECORDERS : 0;
    }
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

static bool has_room(const struct quota *quota)
{
    return PUBLISHED(quota->taken) < quota->most;
}

static struct quota *own_quota(void)
{
    const bool is_busy =
        time_ns(CLOCK_THREAD_CPUTIME_ID) >= BUSY_NS + refusals * BUSY_NS_PER_REFUSAL;
    return is_busy && has_room(&busy_threads) ? &busy_threads : &idle_threads;
}

static bool is_young(void)
{
    return clock_ticks() - this_thread.born_ticks < grown_ticks;
}

bool may_have_recorder(void)
{
    if (this_thread.recorder ||
        (has_room(own_quota()) && (!is_young() || has_room(&young_threads))))
        return true;
    refusals++;
    return false;
}

struct recorder *admit_thread(void)
{
    SHIELD;
    struct quota *quota = own_quota();
    if (!stream_takes_events() || threads_are_too_many() || !take_one(quota))
        return NULL;
    struct recorder *recorder = !is_young() || take_one(&young_threads) ? threads_attach() : NULL;
    if (!recorder || pthread_setspecific(exit_key, quota) != 0)
        give_back(quota);
    return recorder;
}
