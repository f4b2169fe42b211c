#include "core/lifecycle.h"

#include <ctype.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/communicators.h"
#include "core/loaded.h"
#include "core/markers.h"
#include "core/placement.h"
#include "core/requests.h"
#include "core/sampler.h"
#include "core/scribe.h"
#include "core/stream.h"
#include "core/team.h"
#include "core/threads.h"
#include "core/unwinder.h"

static struct {
    bool begun;
    struct settings settings;
    struct buffer complaints;
    int64_t before_init_ns;
    struct pool pool;
    struct team team;
    bool started; /* Recording began. It may have failed since. */
    struct current finalize;
} life;

bool lifecycle_init_before(void)
{
    if (life.begun)
        return false;
    SHIELD;
    life.begun = true;
    life.before_init_ns = process_age_ns();
    settings_read(&life.settings, &life.complaints);
    if (life.settings.mode == MODE_OFF)
        return false;
    clock_choose(life.settings.clock == CLOCK_CHOICE_AUTO);
    thread_number();
    if (life.settings.sample_hz)
        sampler_prepare();
    this_thread.starting = true;
    return true;
}

static void record_life_event(struct current call, uint64_t exit_ticks)
{
    struct recorder *recorder = threads_attach();
    if (!recorder)
        return;
    struct signature signature = {
        .site = recorder_locate(recorder, call.site),
        .peer = PEER_NONE,
        .tag = TAG_NONE,
        .call = (uint16_t)call.call,
        .kind = EVENT_LIFE,
    };
    recorder_add(recorder, signature, call.enter_ticks, exit_ticks - call.enter_ticks);
}

static void end_recording(void)
{
    bool whole = is_recording();
    uint64_t end_ticks = clock_ticks();
    if (life.finalize.enter_ticks)
        record_life_event(life.finalize, end_ticks);
    set_recording(false);
    scribe_stop();
    sampler_stop();
    threads_finish(end_ticks);
    if (whole)
        stream_seal(end_ticks);
}

static int end_run(MPI_Comm self, int key, void *value, void *state)
{
    (void)self, (void)key, (void)value, (void)state;
    SHIELD;
    if (life.started)
        end_recording();
    team_finish(&life.team);
    return MPI_SUCCESS;
}

static void stop_in_child(void)
{
    set_recording(false);
    sampler_forget();
}

static void note_failure(const char *consequence, const struct error *error)
{
    stream_put_note(pool_format(&life.pool, "%s: %s.", consequence, error->text));
}

static const char *library_version(void)
{
    static char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    PMPI_Get_library_version(version, &length);
    char *out = version;
    for (const char *in = version; *in && *in != ',' && *in != '\n'; in++)
        if (!isspace((unsigned char)*in) || (out > version && out[-1] != ' '))
            *out++ = isspace((unsigned char)*in) ? ' ' : *in;
    *out = '\0';
    return version;
}

static int prepare_recording(struct call_catalog catalog, struct error *error)
{
    struct team *team = &life.team;
    if (stream_open(&team->run, team->rank, team->stream, &life.settings, error) < 0 ||
        threads_start(error) < 0)
        return -1;
    for (size_t i = 0; i < catalog.count; i++)
        stream_put_record(&call_layout, &catalog.calls[i]);
    placement_record();

    int level = MPI_THREAD_MULTIPLE;
    PMPI_Query_thread(&level);
    requests_cross_threads = level == MPI_THREAD_MULTIPLE;
    MPI_Group world;
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    rank_maps_start(world);
    communicators_start();
    requests_learn_shared(MPI_COMM_SELF);

    struct error problem = {0};
    loaded_refresh();
    if (unwinder_load(&problem) < 0)
        note_failure("samples have no callers", &problem);
    pthread_atfork(NULL, NULL, stop_in_child);
    return scribe_start(error);
}

static void describe_process(const struct job *job, struct anchor start, uint64_t period_ns)
{
    struct anchor origin = clock_origin();
    struct process_record record = {
        .rank = life.team.rank,
        .ranks = life.team.run.ranks,
        .pid = (uint64_t)getpid(),
        .clock_domain = life.team.clock_domain,
        .before_init_ns = (uint64_t)life.before_init_ns,
        .init_ns = (uint64_t)(start.monotonic_ns - origin.monotonic_ns),
        .start_ticks = start.ticks,
        .sample_period_ns = period_ns,
        .origin_ticks = origin.ticks,
        .origin_monotonic_ns = origin.monotonic_ns,
        .origin_real_ns = origin.real_ns,
        .program = job->program,
        .command = job->command,
        .job_id = job->id,
        .host = job->host,
        .mpi_library = library_version(),
        .clock_name = clock_name(),
    };
    stream_put_record(&process_layout, &record);
}

/* Quick work only: the other ranks are already running. */
static void start_recording(const struct job *job, struct current init)
{
    struct error problem = {0};
    uint64_t period_ns = life.settings.sample_hz ? NS_PER_S / life.settings.sample_hz : 0;
    if (period_ns && sampler_start(period_ns, &problem) < 0) {
        note_failure("functions were not sampled", &problem);
        period_ns = 0;
    }
    struct anchor start = clock_anchor();
    describe_process(job, start, period_ns);
    record_life_event(init, start.ticks);
    markers_resume();
}

static void start_run(struct call_catalog catalog, struct current init)
{
    int rank = 0;
    int ranks = 0;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
    struct job job = job_describe((uint32_t)ranks, &life.pool);
    struct team *team = &life.team;
    if (!team_form(team, (uint32_t)rank, (uint32_t)ranks, &job, &life.settings, &life.complaints))
        return;

    struct error error = {0};
    life.started = prepare_recording(catalog, &error) == 0;
    set_recording(life.started);
    struct recorder *recorder = threads_attach();
    if (recorder)
        recorder_locate(recorder, init.site);
    team_start(team, &error);

    int key;
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, end_run, &key, NULL);
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    PMPI_Comm_free_keyval(&key);
    if (life.started)
        start_recording(&job, init);
}

void lifecycle_init_after(struct call_catalog catalog, uint16_t call, void *return_address,
                          int result)
{
    SHIELD;
    if (result == MPI_SUCCESS)
        start_run(catalog, (struct current){.enter_ticks = clock_origin().ticks,
                                            .site = (uintptr_t)return_address,
                                            .call = call});
    if (!life.started)
        sampler_stop();
    this_thread.starting = false;
}

void lifecycle_finalize_before(uint16_t call, void *return_address)
{
    if (this_thread.finalizing)
        return;
    this_thread.finalizing = true;
    this_thread.ready = NULL;
    life.finalize = (struct current){
        .enter_ticks = clock_ticks(),
        .site = (uintptr_t)return_address,
        .call = call,
    };
}
