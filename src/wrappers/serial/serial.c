#include "wrappers/serial/serial.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/job/claim.h"
#include "core/job/failure.h"
#include "core/job/scheduler.h"
#include "core/life/flush_thread.h"
#include "core/loader/checker.h"
#include "core/process/clock.h"
#include "core/process/machine.h"
#include "core/process/task_status.h"
#include "core/record/pausing.h"
#include "core/sample/sampler.h"
#include "core/sample/signal_stack.h"
#include "core/sample/thread_hook.h"
#include "core/stream/live_file.h"
#include "core/stream/stream.h"
#include "core/sync/callers.h"
#include "core/unwind/unwinder.h"
#include "util/launch.h"
#include "wrappers/merge_loader.h"
#include "wrappers/serial/choice.h"

#define ENDING_STACK_BYTES (8U << 20)
#define LOOK_PERIOD_NS (2 * NS_PER_MS)
#define HEAD_START_NS NS_PER_S

static struct {
    pid_t process; /* Zero unless a run was started. */
    pid_t ender;   /* The thread that ends it. */
    bool has_ended, has_mpi, may_print, was_paused;
    int64_t started_ns;
    struct settings settings;
    struct buffer complaints;
    struct pool pool;
    struct run_place place;
    struct path shown_folder;
    struct call_catalog catalog;
} serial = {.catalog = {&(const struct call_record){.class = CLASS_LOCAL}}};

enum serial_state serial_state(void)
{
    return !serial.process              ? SERIAL_NONE
           : serial.process != getpid() ? SERIAL_FORKED
           : PUBLISHED(serial.ender)    ? SERIAL_OVER
                                        : SERIAL_RUNNING;
}

bool serial_is_wanted(void)
{
    /* A library's constructor may have opened MPI already. */
    if (!*variable(SERIAL_VARIABLE) || process_start_ns)
        return false;
    settings_read(&serial.settings, &serial.complaints);
    return serial.settings.serial && serial.settings.mode != MODE_OFF &&
           serial_chooses_this_process();
}

static void merge(void)
{
    const struct settings *settings = &serial.settings;
    const int64_t budget_ns = merge_budget_ns(
        merge_timeout_ns(settings->merge_timeout_ns, monotonic_ns() - serial.started_ns),
        settings->merge ? scheduler_time_left_ns(true) : 0);
    struct error error = {0};
    const struct merge_module *module = budget_ns ? merge_module_open(&error) : NULL;
    serial.place.run.max_scratch_bytes = settings->max_size_bytes;
    if (module)
        module->merge(&serial.place.run, &EXCHANGE_ALONE, budget_ns, serial.shown_folder.text);
    else
        merge_leave_to_user(serial.shown_folder.text, error.text);
}

static void finish(void *finalize)
{
    recording_end(finalize);
    stream_close();
    if (serial.may_print)
        merge();
    failures_watch(NULL);
}

/* Any thread may exit, however small its stack. One that would have been too late to choose the
 * exit status must not overtake the one that is kept here. */
static void end_run(struct life_call finalize)
{
    SHIELD;
    OWN_ARITHMETIC;
    pid_t first = 0;
    if (__atomic_compare_exchange_n(&serial.ender, &first, system_thread_id(), false,
                                    __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
        char *stack = checker_name() ? NULL : stack_map(ENDING_STACK_BYTES);
        if (stack)
            call_on_stack(stack + ENDING_STACK_BYTES, finish, &finalize);
        else
            finish(&finalize);
        PUBLISH(serial.has_ended, true);
    } else if (first != system_thread_id()) {
        while (!PUBLISHED(serial.has_ended))
            sleep_ns(LOOK_PERIOD_NS);
        sleep_ns(HEAD_START_NS);
    }
}

/* A handler may have interrupted the allocator. The run then counts as one that a signal ended. */
void serial_exit(int status)
{
    if (serial.process != getpid() || PUBLISHED(serial.has_mpi) || PUBLISHED(serial.has_ended))
        return;
    KEEP_ERRNO;
    if (this_thread.held_locks || !is_outside_signal_handlers()) {
        flush_thread_write_now();
        return;
    }
    if (status & UINT8_MAX && serial_state() == SERIAL_RUNNING)
        stream_put_note("the program ended with exit status %d.", status & UINT8_MAX);
    end_run((struct life_call){0});
}

static void handle_exit(int status, void *unused)
{
    (void)unused;
    serial_exit(status);
}

static void handle_quick_exit(void)
{
    serial_exit(EXIT_SUCCESS);
}

/* The program's other threads run on while the run is analysed, so that must come before its
 * static objects are destroyed. When `main` returns, the destructors of its thread are the first to
 * run, and the exit handler that one of them adds is the next. glibc 2.17 has no such destructors.
 */
int add_thread_destructor(void (*)(void *), void *, void *) __asm__("__cxa_thread_atexit_impl")
    __attribute__((weak));

static void go_first_at_exit(void *unused)
{
    if (serial_state() == SERIAL_RUNNING)
        on_exit(handle_exit, unused);
}

/* After pthread_exit in `main`, the process ends with its last thread, and ours would never end.
 * The kernel goes on counting the first thread. */
static void *await_last_thread(void *unused)
{
    while (application_threads() > 1 && serial_state() == SERIAL_RUNNING)
        sleep_ns(LOOK_PERIOD_NS);
    if (serial_state() == SERIAL_RUNNING)
        end_run((struct life_call){0});
    return unused;
}

static void notice_first_thread_leaving(void *unused)
{
    (void)unused;
    pthread_t thread;
    if (serial_state() == SERIAL_RUNNING && internal_thread_create(&thread, await_last_thread) != 0)
        end_run((struct life_call){0});
}

static void watch_for_end(void)
{
    static pthread_key_t key;
    on_exit(handle_exit, NULL);
    at_quick_exit(handle_quick_exit);
    if (add_thread_destructor)
        add_thread_destructor(go_first_at_exit, NULL, &serial);
    if (pthread_key_create(&key, notice_first_thread_leaving) == 0)
        pthread_setspecific(key, &serial);

    /* So that its stack can be read at the end, even if this thread comes to block signals. */
    unwinder_walk(NULL, &(uint64_t){0}, 1);
}

static int claim_folder(const struct job *job, struct error *error)
{
    const char *wanted = serial.settings.folder.text;
    struct run_place *place = &serial.place;
    *place = (struct run_place){.run.ranks = 1, .clock_domain = clock_domain(), .mpi_library = ""};
    if (!*job->key)
        return error_set(error, "out of memory");
    place->stream = claim_run(&place->run, 0, job, wanted, NULL, error);
    if (place->stream < 0)
        return -1;
    serial.shown_folder = claim_shown(job, place->run.folder.text);
    const char *obstacle = claim_obstacle(&place->run, job, wanted);
    if (obstacle)
        complain("%s %s. This one goes to %s.", wanted, obstacle, serial.shown_folder.text);
    return 0;
}

static void start_run(void)
{
    const struct settings *settings = &serial.settings;
    const int64_t age_ns = recording_begin_process(settings);
    const struct job job = job_describe(0, 1, "", &serial.pool);
    struct error error = {0};
    serial.process = getpid();
    serial.started_ns = monotonic_ns();
    complain_of_each(buffer_text(&serial.complaints));
    if (claim_folder(&job, &error) < 0 ||
        recording_prepare(&serial.place, settings, serial.catalog, &error) < 0) {
        complain("%s%s. Running unprofiled.", error.text,
                 serial.place.stream < 0 ? "; set MPIPROF_DIR" : "");
        sampler_stop();
        serial.ender = system_thread_id();
        serial.has_ended = true;
        return;
    }
    if (serial.may_print)
        failures_watch(&serial.place.run);
    serial_note_choice(&serial.place.run, &job);
    watch_for_end();
    recording_start(&serial.place, settings, &job, age_ns, NULL);
}

/* The program has opened nothing yet. It may count on the lowest descriptors, or close them all and
 * use them again. So those are taken while the recorder and its libraries open theirs. */
void serial_start(void)
{
    SHIELD;
    OWN_ARITHMETIC;
    int taken[FIRST_OWN_DESCRIPTOR];
    size_t count = 0;
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    serial.may_print = fcntl(STDERR_FILENO, F_GETFD) >= 0; /* Else it will be the program's file. */
    while (count < MIN(COUNT_OF(taken), limit.rlim_cur / 2) &&
           (taken[count] = open("/", O_PATH | O_CLOEXEC)) >= 0)
        count++;
    rank_files_move_aside();
    start_run();
    while (count)
        close(taken[--count]);
}

void serial_offer_calls(struct call_catalog catalog)
{
    serial.catalog = catalog;
    if (serial_state() == SERIAL_RUNNING)
        recording_define_calls(catalog);
}

void serial_await_mpi(void)
{
    serial.was_paused = pausing_set(true);
}

bool serial_join_mpi(uint32_t ranks, const struct life_call *call)
{
    if (ranks != 1) {
        complain(
            "the program has called MPI_Init in a job of several ranks, so its serial run ends "
            "here. To profile the job, leave out --serial.");
        end_run((struct life_call){0});
        return false;
    }
    PUBLISH(serial.has_mpi, true);
    reentry_filter_start(serial.catalog);
    recording_add_life_call(call, clock_ticks());
    pausing_set(serial.was_paused);
    stream_put_note("the program called MPI_Init after all. That call counts as a pause, and the "
                    "run includes the time before it.");
    return true;
}

void serial_finalize(const struct life_call *finalize)
{
    if (serial_state() == SERIAL_RUNNING)
        end_run(*finalize);
}
