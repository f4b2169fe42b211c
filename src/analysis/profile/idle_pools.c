#include "analysis/profile/idle_pools.h"

#include "util/libraries.h"
#include "util/text.h"

#define MAX_SYSTEM_FRAMES 6

static bool is_system(const struct frame *frame)
{
    return is_c_library(frame->module) || is_kernel_library(frame->module) ||
           text_starts_with_any(frame->library, WORDS("libmpiprof", "libstdc++", "libc++"));
}

static bool passes_time(const struct frame *frame)
{
    static const char *const words[] = {"yield",     "sleep",          "futex",
                                        "syscall",   "clock",          "sem_wait",
                                        "cond_wait", "cond_timedwait", "mutex"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strstr(frame->function, words[i]))
            return true;
    return false;
}

/* These have names also where their library is linked into the program. */
static bool is_waiting_loop(const struct frame *frame)
{
    const char *name = frame->function;
    return text_starts_with_any(
               name, WORDS("blas_thread_server", "bli_thrcomm_barrier", "mkl_serv_thread_yield",
                           "tbb::detail::r1::", "tbb::internal::custom_scheduler",
                           "Kokkos::Impl::host_thread_yield", "Kokkos::Impl::spinwait",
                           "Kokkos::Impl::HostBarrier::", "Kokkos::Impl::ThreadsExec::driver",
                           "Kokkos::Impl::ThreadsInternal::driver")) ||
           (text_starts_with(name, "Eigen::ThreadPoolTempl") &&
            (strstr(name, "::WorkerLoop") || strstr(name, "Steal") || strstr(name, "WaitForWork")));
}

/* All the work that these run is the program's code. The other pools have kernels of their own. */
static bool is_scheduler(const struct frame *frame)
{
    return text_starts_with_any(frame->module, WORDS("libtbb", "libpthreadpool"));
}

static const struct frame *outermost(struct stack place)
{
    return &place.frames[place.depth - 1];
}

/* Whether the frame is that of the function with which its thread began. */
static bool is_threads_first(struct frames *frames, const struct sample *sample, uint64_t depth)
{
    for (uint64_t outer = depth + 1; outer < sample->depth; outer++) {
        const struct stack place = frames_at(frames, sample->frames[outer]);
        if (!place.depth || !is_system(outermost(place)))
            return false;
    }
    return depth + 1 < sample->depth;
}

/* The innermost frame that is not the system's decides. Libraries are usually stripped, so what it
 * has called and who called it must tell more than its name. */
bool is_idle_pool(struct frames *frames, const struct sample *sample)
{
    const struct thread_facts *thread = table_find(&frames->rank->threads, &sample->thread);
    if (!sample->thread || !thread || thread->total.calls ||
        (sample->kind != SAMPLE_APPLICATION && sample->kind != SAMPLE_BLOCKED))
        return false;
    bool is_passing_time = false;
    for (uint64_t depth = 0; depth < MIN(sample->depth, MAX_SYSTEM_FRAMES + 1); depth++) {
        const struct stack place = frames_at(frames, sample->frames[depth]);
        if (!place.depth)
            return false;
        const struct frame frame = *outermost(place);
        if (is_system(&frame)) {
            is_passing_time |= passes_time(&frame);
            continue;
        }
        if (is_waiting_loop(&frame) || is_scheduler(&frame))
            return true;
        return is_thread_pool_file(frame.module) &&
               (is_passing_time || (!depth && is_threads_first(frames, sample, depth)));
    }
    return false;
}

static void add_sample(void *context, const struct sample *sample)
{
    struct frames *frames = context;
    if (!is_idle_pool(frames, sample))
        return;
    struct thread_facts *thread = table_find(&frames->rank->threads, &sample->thread);
    thread->idle_pool_ns += sample_cpu_ns(sample);
}

void idle_pools_measure(struct rank *rank, const struct run *run, struct symbols *symbols)
{
    bool has_candidates = false;
    TABLE_EACH (struct thread_facts, thread, &rank->threads) {
        thread->idle_pool_ns = 0;
        has_candidates |= thread->thread && !thread->total.calls;
    }
    if (!has_candidates)
        return;
    struct frames frames;
    frames_open(&frames, rank, symbols);
    rank_walk_samples(run, rank, add_sample, &frames);
    frames_close(&frames);
}
