#include "core/scribe.h"

#include <semaphore.h>

#include "core/live_file.h"
#include "core/loaded.h"
#include "core/memory_use.h"
#include "core/sampler.h"
#include "core/stream.h"
#include "core/thread_hook.h"
#include "core/threads.h"
#include "mpiprof.h"
#include "util/timing.h"

#define ROUND_NS (250 * NS_PER_MS)
#define ROUNDS_PER_WRITE 4

static sem_t wake;
static pthread_t thread;
static bool running;
static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;
static struct buffer tail;

/* False when it is time to stop. */
static bool wait_for_round(void)
{
    const int64_t end_ns = monotonic_ns() + ROUND_NS;
    for (int64_t left_ns; PUBLISHED(running) && (left_ns = end_ns - monotonic_ns()) > 0;) {
        struct timespec until = timespec_of(time_ns(CLOCK_REALTIME) + left_ns);
        sem_timedwait(&wake, &until);
        loaded_refresh();
    }
    return PUBLISHED(running);
}

/* The snapshot is taken first, so that the stream has all that it refers to, and all before it. */
static void write_folder(void)
{
    sampler_collect(true);
    bool needs_tail = !live_file_is_shared();
    buffer_clear(&tail);
    if (needs_tail)
        threads_snapshot(&tail);
    stream_flush();
    if (needs_tail && !tail.failed)
        stream_put_tail(&tail);
}

EXPORT void mpiprof_flush(void)
{
    if (!is_recording())
        return;
    SHIELD;
    HOLD(&writing);
    if (PUBLISHED(running))
        write_folder();
}

static void *work(void *unused)
{
    this_thread.internal = true;
    pthread_setname_np(pthread_self(), "mpiprof");
    memory_use_record(true);
    for (unsigned round = 1; wait_for_round(); round++) {
        memory_use_record(false);
        HOLD(&writing);
        if (round % ROUNDS_PER_WRITE)
            sampler_collect(false);
        else
            write_folder();
    }
    HOLD(&writing);
    buffer_free(&tail);
    return unused;
}

int scribe_start(struct error *error)
{
    sem_init(&wake, false, 0);
    running = true;
    errno = internal_thread_create(&thread, work);
    if (errno == 0)
        return 0;
    running = false;
    return error_set_errno(error, "cannot start a helper thread");
}

void scribe_notice_unknown_code(void)
{
    if (PUBLISHED(running))
        sem_post(&wake);
}

void scribe_stop(void)
{
    if (__atomic_exchange_n(&running, false, __ATOMIC_ACQ_REL)) {
        sem_post(&wake);
        pthread_join(thread, NULL);
    }
}
