/* A sample stands for the time before it, running or blocked. Frames that it shares with the one
 * before run on, unless there is a gap between them. */

#include "analysis/model/stand_ins.h"
#include "analysis/profile/functions.h"
#include "output/export/perfetto/perfetto.h"

struct chart {
    struct perfetto *perfetto;
    struct packets *packets;
    uint64_t thread, track;
    struct array open; /* Names, outermost first. */
    int64_t now_ns;
    bool counts_blocked;
};

static void close_down_to(struct chart *chart, size_t depth)
{
    for (; chart->open.count > depth; chart->open.count--) {
        packet_open(chart->packets, chart->track, PACKET_END, chart->now_ns);
        packet_close(chart->packets);
    }
}

static int64_t stack_of(struct stack_tree *tree, const struct sample *sample)
{
    if (sample->kind == SAMPLE_APPLICATION || sample->kind == SAMPLE_BLOCKED)
        return stack_tree_sample(tree, sample);
    const char *call = rank_call(&tree->reading->rank, sample->call)->name;
    return stack_tree_call(tree, 0,
                           sample->kind != SAMPLE_PROFILER
                               ? pool_format(&tree->pool, "[in %s]", call)
                               : NAME_PROFILER);
}

static void show_stack(struct chart *chart, int64_t stack, int64_t from_ns)
{
    SCOPED(array) frames = ARRAY_OF(const char *);
    stack_tree_names(&chart->perfetto->stacks, stack, &frames);
    const char *const *names = frames.items;
    size_t depth = MIN(frames.count, MAX_SLICE_DEPTH);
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
    struct perfetto *perfetto = chart->perfetto;
    const struct export *export = perfetto->export;
    const bool is_shown = sample->kind <= SAMPLE_PROFILER ||
                          (sample->kind == SAMPLE_BLOCKED && chart->counts_blocked);
    if (sample->thread != chart->thread || !sample->ticks || !is_shown)
        return;
    int64_t ns = export_ns(export, perfetto->rank->number, sample->ticks);
    int64_t cpu_ns = (int64_t)sample->cpu_ns;
    bool runs_on = chart->open.count && ns - chart->now_ns < cpu_ns + cpu_ns / 4;
    struct window time = {runs_on ? chart->now_ns : MAX(ns - cpu_ns, chart->now_ns), ns};
    time = window_overlap(time, export->reading.window);
    if (!window_ns(time))
        return;
    chart->track = packets_track(
        chart->packets, (struct track_key){TRACK_SAMPLES, perfetto->rank->number, chart->thread},
        perfetto->rank_track, track_order(chart->thread, PLACE_SAMPLES),
        "thread %" PRIu64 " samples", chart->thread);
    show_stack(chart, stack_of(&perfetto->stacks, sample), time.from_ns);
    chart->now_ns = time.to_ns;
}

void perfetto_write_samples(struct perfetto *perfetto, const struct thread_facts *thread)
{
    struct chart chart = {
        perfetto, &perfetto->packets, thread->thread, .open = ARRAY_OF(const char *),
        .counts_blocked = outside_time_of(perfetto->rank, thread).off_cpu_ns != 0};
    thread_walk_samples(perfetto->export->reading.run, perfetto->rank, thread, add_sample, &chart);
    close_down_to(&chart, 0);
    array_free(&chart.open);
}
