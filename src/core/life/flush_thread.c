#include "core/life/flush_thread.h"

#include <semaphore.h>
#include <unistd.h>

#include "core/life/snapshot.h"
#include "core/loader/loaded.h"
#include "core/modules/module_copies.h"
#include "core/process/clock.h"
#include "core/process/state.h"
#include "core/process/task_status.h"
#include "core/record/cost.h"
#include "core/sample/sampler.h"
#include "core/sample/thread_hook.h"
#include "core/stream/size_cap.h"
#include "core/stream/stream.h"
#include "mpiprof.h"
#include "trace/heartbeat.h"
#include "util/timing.h"

#define MIN_CHANGE_DIVISOR 100 /* Of the memory in use. */
#define ROUNDS_PER_WRITE 4
#define ROUND_NS (HEARTBEAT_PERIOD_NS / ROUNDS_PER_WRITE)
#define MAX_DELAY_NS NS_PER_S /* Of a process that is ending. */

static sem_t wake;
static pthread_t thread;
static pid_t process; /* The child of a raw clone has no flush thread, and was not told so. */
static bool running, exiting;
static unsigned writes_asked, writes_done;
static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;

/* False when it is time to stop. */
static bool wait_for_round(void)
{
    const int64_t end_ns = monotonic_ns() + ROUND_NS;
    for (int64_t left_ns; PUBLISHED(running) && PUBLISHED(writes_asked) == writes_done &&
                          (left_ns = end_ns - monotonic_ns()) > 0;) {
        struct timespec until = timespec_of(time_ns(CLOCK_REALTIME) + left_ns);
        sem_timedwait(&wake, &until);
        loaded_refresh();
    }
    return PUBLISHED(running);
}

static bool differ(uint64_t now, uint64_t before)
{
    return MAX(now, before) - MIN(now, before) > before / MIN_CHANGE_DIVISOR;
}

/* Writes a record if the amount has changed enough to matter, or in any case. Without a trace only
 * a new peak is written, so that the stream stays small. */
static void memory_use_record(bool in_any_case)
{
    static struct memory_record last;
    const struct task_status status = task_status_read();
    struct memory_record now = {clock_ticks(), status.resident_bytes, status.peak_bytes};
    now.peak_bytes = MAX(MAX(now.peak_bytes, now.bytes), last.peak_bytes);
    if (now.bytes && (in_any_case || differ(now.peak_bytes, last.peak_bytes) ||
                      (differ(now.bytes, last.bytes) && stream_takes_events()))) {
        stream_put_record(&memory_layout, &now);
        last = now;
    }
}

static void write_folder(bool due)
{
    sampler_collect(true);
    if (is_recording())
        snapshot_write(due, PUBLISHED(exiting));
}

EXPORT void mpiprof_flush(void)
{
    if (!is_recording())
        return;
    SHIELD;
    HOLD(&writing);
    if (PUBLISHED(running))
        write_folder(false);
}

static void *work(void *unused)
{
    pthread_setname_np(pthread_self(), "mpiprof");
    memory_use_record(true);
    for (unsigned round = 0; wait_for_round(); round++) {
        const unsigned asked = PUBLISHED(writes_asked);
        memory_use_record(false);
        size_cap_keep();
        size_cap_tidy();
        HOLD(&writing);
        if (round % ROUNDS_PER_WRITE && asked == writes_done)
            sampler_collect(false);
        else
            write_folder(asked == writes_done);
        if (asked != writes_done)
            module_copies_check(RELEASE_LOST);
        else if (is_recording())
            module_copies_check_in_turn();
        PUBLISH(writes_done, asked);
    }
    HOLD(&writing); /* Outlasts any flush. */
    memory_use_record(true);
    cost_note(COST_FLUSH_THREAD_NS, (uint64_t)time_ns(CLOCK_THREAD_CPUTIME_ID));
    return unused;
}

/* The caller may hold any lock, so the flush thread does the work, and may never finish it. */
void flush_thread_write_now(void)
{
    if (!is_recording() || !PUBLISHED(running) || process != getpid())
        return;
    KEEP_ERRNO;
    const unsigned asked = __atomic_add_fetch(&writes_asked, 1, __ATOMIC_ACQ_REL);
    sem_post(&wake);
    for (const int64_t end_ns = monotonic_ns() + MAX_DELAY_NS;
         PUBLISHED(writes_done) < asked && PUBLISHED(running) && monotonic_ns() < end_ns;)
        sleep_ns(200 * NS_PER_US);
}

/* Later than the program's own exit handlers, which may still call MPI_Finalize. */
__attribute__((destructor)) static void write_at_exit(void)
{
    PUBLISH(exiting, true);
    flush_thread_write_now();
}

int flush_thread_start(struct error *error)
{
    sem_init(&wake, false, 0);
    process = getpid();
    running = true;
    errno = internal_thread_create(&thread, work);
    if (errno == 0)
        return 0;
    running = false;
    return error_set_errno(error, "cannot start a helper thread");
}

void flush_thread_notice_unknown_code(void)
{
    if (PUBLISHED(running))
        sem_post(&wake);
}

void flush_thread_stop(void)
{
    if (__atomic_exchange_n(&running, false, __ATOMIC_ACQ_REL)) {
        sem_post(&wake);
        pthread_join(thread, NULL);
    }
}
