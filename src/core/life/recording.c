#include "core/life/recording.h"

#include <unistd.h>

#include "core/annotate/markers.h"
#include "core/job/failure.h"
#include "core/life/flush_thread.h"
#include "core/life/placement.h"
#include "core/life/snapshot.h"
#include "core/loader/loaded.h"
#include "core/modules/module_copies.h"
#include "core/modules/modules.h"
#include "core/process/clock.h"
#include "core/process/task_status.h"
#include "core/record/counters.h"
#include "core/record/own_rank.h"
#include "core/record/pausing.h"
#include "core/record/threads.h"
#include "core/sample/resource_usage.h"
#include "core/sample/sampler.h"
#include "core/stream/compressor.h"
#include "core/stream/size_cap.h"
#include "core/stream/stream.h"
#include "core/sync/thread_sync.h"
#include "core/unwind/unwinder.h"

static bool prepared;
static const char *folder;
static int own_rank;
path_answerer *critical_path_answerer;
void (*recording_end_listener)(void);

static void stop_in_child(void)
{
    prepared = false;
    set_recording(false);
    sampler_forget();
    failures_watch(NULL);
}

int64_t recording_begin_process(const struct settings *settings)
{
    const int64_t age_ns = process_age_ns();
    process_start_ns = monotonic_ns() - age_ns - NS_PER_S;
    if (settings->mode == MODE_OFF)
        return age_ns;
    clock_choose(settings->clock == CLOCK_CHOICE_AUTO);
    thread_number();
    if (settings->sample_hz)
        sampler_prepare();
    return age_ns;
}

void recording_define_calls(struct call_catalog catalog)
{
    for (size_t i = 0; i < catalog.count; i++)
        stream_put_record(&call_layout, &catalog.calls[i]);
    call_catalog = catalog;
}

int recording_prepare(const struct run_place *place, const struct settings *settings,
                      struct call_catalog catalog, struct error *error)
{
    pthread_atfork(NULL, NULL, stop_in_child);
    if (compressor_load(error) < 0 ||
        stream_open(&place->run, place->rank, place->stream, settings, error) < 0 ||
        threads_start(error) < 0)
        return -1;
    recording_define_calls(catalog);
    placement_record();

    struct error problem = {0};
    loaded_refresh();
    if (unwinder_load(&problem) < 0)
        stream_put_note("samples have no callers: %s.", problem.text);
    module_copies_start(&place->run, place->rank, settings->max_size_bytes);
    modules_add_expected(NULL);
    counters_prepare(settings->counters);
    reentry_filter_start(catalog);
    message_counting_start();
    prepared = flush_thread_start(error) == 0;
    set_recording(prepared && !failures_seen());
    threads_attach();
    return prepared ? 0 : -1;
}

void recording_add_life_call(const struct life_call *call, uint64_t exit_ticks)
{
    struct recorder *recorder = is_recording() ? threads_attach() : NULL;
    if (!recorder || !call)
        return;
    struct signature signature = plain_signature(EVENT_LIFE, 0);
    signature.site = code_address_now(call->return_address);
    signature.call = call->id;
    recorder_add(recorder, signature, call->enter_ticks, exit_ticks - call->enter_ticks);
}

void recording_start(const struct run_place *place, const struct settings *settings,
                     const struct job *job, int64_t before_init_ns, const struct life_call *call)
{
    struct error problem = {0};
    stream_flush(); /* So that the next, within the run, has little to do. */
    uint64_t period_ns = settings->sample_hz ? NS_PER_S / settings->sample_hz : 0;
    if (period_ns && sampler_start(period_ns, flush_thread_notice_unknown_code, &problem) < 0) {
        stream_put_note("functions were not sampled: %s.", problem.text);
        period_ns = 0;
    }
    struct anchor origin = clock_origin();
    struct anchor start = clock_anchor();
    struct process_record record = {
        .rank = place->rank,
        .ranks = place->run.ranks,
        .pid = (uint64_t)getpid(),
        .clock_domain = place->clock_domain,
        .before_init_ns = (uint64_t)before_init_ns,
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
        .mpi_library = place->mpi_library,
        .clock_name = clock_name(),
        .user_code = settings->user_code,
    };
    stream_put_record(&process_layout, &record);
    pausing_start(settings, start.ticks);
    folder = place->run.folder.text;
    own_rank = (int)place->rank;
    stream_flush();
    size_cap_start(&place->run, place->rank, settings);
    resource_usage_start();
    snapshot_start(start.ticks);
    recording_add_life_call(call, start.ticks);
    if (settings->threads)
        thread_sync_start(start.ticks);
    markers_resume();
    PUBLISH(threads_recorded_from_ticks, settings->threads ? start.ticks : 0);
}

void recording_end(const struct life_call *finalize)
{
    if (!prepared)
        return;
    prepared = false;
    counters_end_thread();
    uint64_t end_ticks = clock_ticks();
    if (finalize->enter_ticks)
        recording_add_life_call(finalize, end_ticks);
    set_recording(false);
    if (recording_end_listener)
        recording_end_listener();
    flush_thread_stop();
    size_cap_stop();
    sampler_stop();
    const struct usage_record usage = resource_usage_read();
    stream_put_record(&usage_layout, &usage);
    threads_finish(end_ticks);
    placement_revise();
    modules_add_expected(NULL);
    if (!failures_seen())
        snapshot_seal(end_ticks);
    module_copies_check(RELEASE_ALL);
}

EXPORT const char *mpiprof_folder(void)
{
    return is_recording() ? folder : NULL;
}

EXPORT int mpiprof_own_rank(void)
{
    return own_rank;
}

EXPORT int mpiprof_critical_path(struct mpiprof_path_region *regions, int most)
{
    return critical_path_answerer ? critical_path_answerer(regions, most, CALLER_OF_WRAPPER) : -1;
}
