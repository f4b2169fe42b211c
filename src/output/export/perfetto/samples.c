/* A sample stands for the CPU time before it. Frames that it shares with the one before run on,
 * unless the thread was off the CPU between them. */

#include "analysis/model/stand_ins.h"
#include "output/export/perfetto/perfetto.h"

struct chart {
    struct packets *packets;
    struct frames *frames;
    uint64_t thread, parent, track;
    struct array open, names; /* const char *, outermost first. */
    int64_t now_ns;
};

static void close_down_to(struct chart *chart, size_t depth)
{
    for (; chart->open.count > depth; chart->open.count--) {
        packet_open(chart->packets, chart->track, PACKET_END, chart->now_ns);
        packet_close(chart->packets);
    }
}

static void name_sample(struct chart *chart, const struct sample *sample)
{
    const char *name = NAME_PROFILER;
    chart->names.count = 0;
    if (sample->kind == SAMPLE_APPLICATION) {
        frames_name(chart->frames, sample->frames, sample->depth, &chart->names);
        return;
    }
    if (sample->kind == SAMPLE_MPI)
        name = pool_format(&chart->frames->pool, "[in %s]",
                           rank_call(chart->frames->rank, sample->call)->name);
    array_push(&chart->names, &name);
}

static void show_names(struct chart *chart, int64_t from_ns)
{
    const char *const *names = chart->names.items;
    size_t depth = MIN(chart->names.count, MAX_SLICE_DEPTH);
    size_t shared = 0;
    while (from_ns == chart->now_ns && shared < MIN(depth, chart->open.count) &&
           names[shared] == *(const char **)array_at(&chart->open, shared))
        shared++;
    close_down_to(chart, shared);
    for (size_t i = shared; i < depth && array_push(&chart->open, &names[i]); i++) {
        packet_open(chart->packets, chart->track, PACKET_BEGIN, from_ns);
        packet_name(chart->packets, "sample", names[i]);
        packet_close(chart->packets);
    }
}

static void add_sample(void *context, const struct sample *sample)
{
    struct chart *chart = context;
    const struct export *export = chart->packets->export;
    if (sample->thread != chart->thread || !sample->ticks || sample->kind > SAMPLE_PROFILER)
        return;
    int64_t ns = export_ns(export, chart->frames->rank->number, sample->ticks);
    int64_t cpu_ns = (int64_t)sample->cpu_ns;
    bool runs_on = chart->open.count && ns - chart->now_ns < cpu_ns + cpu_ns / 4;
    struct window time = {runs_on ? chart->now_ns : MAX(ns - cpu_ns, chart->now_ns), ns};
    time = window_overlap(time, export->reading.window);
    if (!window_ns(time))
        return;
    if (!chart->track)
        chart->track = packets_add_track(chart->packets, chart->parent,
                                         track_order(chart->thread, PLACE_SAMPLES), TRACK_SLICES,
                                         "thread %" PRIu64 " samples", chart->thread);
    name_sample(chart, sample);
    show_names(chart, time.from_ns);
    chart->now_ns = time.to_ns;
}

void perfetto_write_samples(struct perfetto *perfetto, const struct thread_facts *thread)
{
    struct chart chart = {&perfetto->packets,
                          &perfetto->frames,
                          thread->thread,
                          perfetto->rank_track,
                          .open = ARRAY_OF(const char *),
                          .names = ARRAY_OF(const char *)};
    thread_walk_samples(perfetto->export->reading.run, perfetto->rank, thread, add_sample, &chart);
    close_down_to(&chart, 0);
    array_free(&chart.open);
    array_free(&chart.names);
}
