#include "wrappers/mpi/lifecycle.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/job/failure.h"
#include "core/process/clock.h"
#include "core/sample/sampler.h"
#include "wrappers/dispatch/unrecorded.h"
#include "wrappers/mpi/communicators.h"
#include "wrappers/mpi/completion.h"
#include "wrappers/mpi/forward.h"
#include "wrappers/mpi/path_query.h"
#include "wrappers/mpi/requests.h"
#include "wrappers/mpi/sessions.h"
#include "wrappers/serial/serial.h"

enum stage {
    STAGE_FRESH,
    STAGE_WORLD,
    STAGE_SESSIONS,
    STAGE_OVER
};

/* Held from each `_before` function to its `_after`, since any thread may open a session. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct {
    enum stage stage;
    unsigned openings;  /* Sessions that are open, and the world. */
    bool world_is_open; /* In a run that a session began. */
    bool is_serial;     /* The run had begun before MPI was opened. */
    pid_t process;
    struct settings settings;
    struct buffer complaints;
    int64_t before_init_ns;
    struct pool pool;
    struct tool_comm tool_comm;
    struct life_call finalize;
} life;

static struct call_catalog own_catalog(void)
{
    return (struct call_catalog){call_table, call_families, CALL_COUNT, batch_list_awaited};
}

__attribute__((constructor)) static void offer_calls(void)
{
    serial_offer_calls(own_catalog());
}

static void prepare_for_mpi(void)
{
    const enum serial_state serial = serial_state();
    life.process = getpid();
    life.is_serial = serial == SERIAL_RUNNING;
    if (serial == SERIAL_NONE) {
        locks_use_own();
        unrecorded_note_opening();
        settings_read(&life.settings, &life.complaints);
        life.before_init_ns = recording_begin_process(&life.settings);
    } else if (life.is_serial) {
        serial_await_mpi();
    } else if (serial == SERIAL_FORKED) {
        complain("a child of the serial program opens MPI, and runs unprofiled. To profile it, "
                 "leave out --serial.");
    }
    if (!life.is_serial && (serial != SERIAL_NONE || life.settings.mode == MODE_OFF))
        life.stage = STAGE_OVER;
}

bool lifecycle_enter(struct life_call *call)
{
    SHIELD;
    OWN_ARITHMETIC;
    if (this_thread.starting)
        return false;
    pthread_mutex_lock(&lock);
    if (!life.process)
        prepare_for_mpi();
    if (life.stage == STAGE_OVER) {
        pthread_mutex_unlock(&lock);
        return false;
    }
    call->enter_ticks = clock_ticks();
    this_thread.starting = true;
    this_thread.ready = NULL;
    return true;
}

static void leave_library(void)
{
    this_thread.starting = false;
    pthread_mutex_unlock(&lock);
}

static void count_closing(void)
{
    if (life.openings && --life.openings == 0 && life.stage == STAGE_SESSIONS)
        sessions_close_own();
}

static void end_run(void)
{
    if (life.stage == STAGE_OVER || life.process != getpid())
        return;
    SHIELD;
    OWN_ARITHMETIC;
    life.stage = STAGE_OVER;
    if (life.is_serial) {
        serial_finalize(&life.finalize);
        return;
    }
    path_query_close();
    recording_end(&life.finalize);
    tool_comm_finish(&life.tool_comm);
    failures_watch(NULL);
}

static int end_world(MPI_Comm self, int key, void *value, void *state)
{
    (void)self, (void)key, (void)value, (void)state;
    end_run();
    return MPI_SUCCESS;
}

/* Destructors run in the reverse of the order they were set in, so this one runs last. */
static void watch_world(void)
{
    int key;
    communicators_start();
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, end_world, &key, NULL);
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    PMPI_Comm_free_keyval(&key);
}

static void map_ranks_to_world(void)
{
    MPI_Group world;
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    rank_maps_start(world);
}

static bool meet_world(int *rank, int *ranks)
{
    int level = MPI_THREAD_MULTIPLE;
    PMPI_Comm_rank(MPI_COMM_WORLD, rank);
    PMPI_Comm_size(MPI_COMM_WORLD, ranks);
    PMPI_Query_thread(&level);
    calls_are_concurrent = level == MPI_THREAD_MULTIPLE;
    map_ranks_to_world();
    requests_learn_shared(MPI_COMM_SELF);
    return true;
}

/* The name and version alone, which end at the first comma or line. */
static const char *library_version(void)
{
    static char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    PMPI_Get_library_version(version, &length);
    char *out = version;
    for (const char *in = version; *in && *in != ',' && *in != '\n'; in++) {
        if (!isspace((unsigned char)*in))
            *out++ = *in;
        else if (out > version && out[-1] != ' ')
            *out++ = ' ';
    }
    *out = '\0';
    return version;
}

static void await_end(bool is_session)
{
    life.stage = is_session ? STAGE_SESSIONS : STAGE_WORLD;
    if (is_session)
        atexit(end_run);
    else
        watch_world();
}

static void join_serial_run(const struct life_call *call, bool is_session, int ranks)
{
    if (serial_join_mpi((uint32_t)ranks, call)) {
        await_end(is_session);
    } else {
        life.stage = STAGE_OVER;
        sessions_close_own();
    }
}

static void start_run(const struct life_call *call, bool is_session)
{
    const struct call_catalog catalog = own_catalog();
    int rank = 0;
    int ranks = 0;
    bool met = is_session ? sessions_open_own(&rank, &ranks) : meet_world(&rank, &ranks);
    if (life.is_serial) {
        join_serial_run(call, is_session, ranks);
        return;
    }
    struct job job =
        job_describe((uint32_t)rank, (uint32_t)ranks, life.settings.launch_id, &life.pool);
    life.tool_comm = (struct tool_comm){.place = {.run.ranks = (uint32_t)ranks,
                                                  .rank = (uint32_t)rank,
                                                  .mpi_library = library_version()}};
    if (!met ||
        !tool_comm_form(&life.tool_comm, !is_session, &job, &life.settings, &life.complaints)) {
        life.stage = STAGE_OVER;
        sessions_close_own();
        sampler_stop();
        return;
    }

    struct error error = {0};
    failures_watch(&life.tool_comm.place.run);
    bool prepared = recording_prepare(&life.tool_comm.place, &life.settings, catalog, &error) == 0;
    await_end(is_session);
    tool_comm_start(&life.tool_comm, &error);
    path_query_open(&life.tool_comm, (uint16_t)catalog.count);
    if (prepared)
        recording_start(&life.tool_comm.place, &life.settings, &job, life.before_init_ns, call);
    else
        sampler_stop();
}

static void open_again(const struct life_call *call, bool is_session)
{
    int unused;
    if (life.stage == STAGE_SESSIONS && !life.openings)
        sessions_open_own(&unused, &unused);
    if (!is_session) {
        communicators_start();
        life.world_is_open = true;
    }
    recording_add_life_call(call, clock_ticks());
}

void lifecycle_open_after(const struct life_call *call, bool is_session, int result)
{
    if (!call->enter_ticks)
        return;
    SHIELD;
    OWN_ARITHMETIC; /* The helper thread inherits it. */
    if (result == MPI_SUCCESS && life.stage == STAGE_FRESH)
        start_run(call, is_session);
    else if (result == MPI_SUCCESS)
        open_again(call, is_session);
    life.openings += result == MPI_SUCCESS;
    leave_library();
}

void lifecycle_close_before(struct life_call *call)
{
    SHIELD;
    if (lifecycle_enter(call))
        count_closing();
}

void lifecycle_close_after(const struct life_call *call)
{
    if (!call->enter_ticks)
        return;
    recording_add_life_call(call, clock_ticks());
    leave_library();
}

void lifecycle_finalize_before(struct life_call call)
{
    if (this_thread.finalizing)
        return;
    this_thread.finalizing = true;
    this_thread.ready = NULL;
    life.finalize = call;
    life.finalize.enter_ticks = clock_ticks();
    if (!life.world_is_open || !lifecycle_enter(&(struct life_call){0}))
        return;
    /* Our session must close first: while any is open, MPICH puts off the destructors of
     * MPI_COMM_SELF and its farewell to the other ranks. Those destructors may still make
     * communicators. */
    SHIELD;
    if (life.openings == 1)
        map_ranks_to_world();
    count_closing();
    leave_library();
}

void lifecycle_finalize_after(void)
{
    SHIELD;
    this_thread.finalizing = false;
    if (!life.world_is_open || !lifecycle_enter(&(struct life_call){0}))
        return;
    life.world_is_open = false;
    lifecycle_close_after(&life.finalize);
    life.finalize.enter_ticks = 0;
}

void lifecycle_control(int level)
{
    if (level == 0)
        mpiprof_pause();
    else if (level == 1)
        mpiprof_resume();
    else if (level == 2)
        mpiprof_flush();
}
