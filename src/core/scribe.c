#include "core/scribe.h"

#include "core/live_file.h"
#include "core/loaded.h"
#include "core/sampler.h"
#include "core/stream.h"
#include "core/thread_hook.h"
#include "core/threads.h"
#include "util/timing.h"

#define ROUND_NS (250 * NS_PER_MS)
#define ROUNDS_PER_WRITE 4

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t wake;
static pthread_t thread;
static bool running;

static bool wait_for_round(void)
{
    struct timespec until = timespec_of(monotonic_ns() + ROUND_NS);
    HOLD(&lock);
    while (running && pthread_cond_timedwait(&wake, &lock, &until) == 0) {
    }
    return running;
}

/* The snapshot is taken first, so that the stream has all that it refers to, and all before it. */
static void write_folder(struct buffer *tail)
{
    bool needs_tail = !live_file_is_shared();
    buffer_clear(tail);
    if (needs_tail)
        threads_snapshot(tail);
    stream_flush();
    if (needs_tail && !tail->failed)
        stream_put_tail(tail);
}

static void *work(void *unused)
{
    struct buffer tail = {0};
    this_thread.internal = true;
    pthread_setname_np(pthread_self(), "mpiprof");
    for (unsigned round = 1; wait_for_round(); round++) {
        bool write = round % ROUNDS_PER_WRITE == 0;
        loaded_refresh();
        sampler_collect(write);
        if (write)
            write_folder(&tail);
    }
    buffer_free(&tail);
    return unused;
}

int scribe_start(struct error *error)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&wake, &attributes);
    pthread_condattr_destroy(&attributes);
    running = true;
    errno = internal_thread_create(&thread, work);
    if (errno == 0)
        return 0;
    running = false;
    return error_set_errno(error, "cannot start a helper thread");
}

void scribe_stop(void)
{
    pthread_mutex_lock(&lock);
    bool was_running = running;
    running = false;
    pthread_mutex_unlock(&lock);
    if (was_running) {
        pthread_cond_signal(&wake);
        pthread_join(thread, NULL);
    }
}
