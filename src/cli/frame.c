#include "cli/frame.h"

#include "live/job_status.h"
#include "output/common/figures.h"
#include "output/common/grid.h"
#include "output/common/sentences.h"
#include "output/report/text_live.h"
#include "util/memory.h"
#include "util/text.h"
#include "util/timing.h"

#define MAX_ACTIVITIES 10
#define MIN_GROUPS 4

/* Reading a large program's symbols may take this share of the time. */
#define NAMING_ONE_IN 10

int framer_open(struct framer *framer, const char *folder)
{
    struct run run;
    struct error error = {0};
    *framer = (struct framer){0};
    symbols_init(&framer->symbols);
    warnings_init(&framer->warnings);
    if (run_open(&run, folder, &error) == 0 && watch_open(&framer->watch, &run, &error) == 0)
        return 0;
    complain("%s.", error.text);
    return -1;
}

void framer_free(struct framer *framer)
{
    watch_close(&framer->watch);
    symbols_free(&framer->symbols);
    warnings_free(&framer->warnings);
}

/* The job's clocks may differ from ours, but a heartbeat that was seen to change is recent. */
static enum job_state refresh(struct framer *framer, bool to_the_end)
{
    struct watch *watch = &framer->watch;
    const int64_t before_ns = watch->newest_real_ns;
    watch_refresh(watch, to_the_end);
    if (before_ns && watch->newest_real_ns != before_ns)
        framer->changed_ns = monotonic_ns();
    framer->silent_ns = framer->changed_ns ? monotonic_ns() - framer->changed_ns
                                           : time_ns(CLOCK_REALTIME) - watch->newest_real_ns;
    uint32_t heard = 0;
    uint32_t ended = 0;
    for (uint32_t rank = 0; rank < watch->run.ranks; rank++) {
        heard += watch->ranks[rank].heard;
        ended += watched_has_ended(&watch->ranks[rank]);
    }
    if (!heard)
        return JOB_STARTING;
    if (ended == watch->run.ranks || (ended == heard && framer->silent_ns > watch->silent_after_ns))
        return JOB_FINISHED;
    return framer->silent_ns > watch->silent_after_ns ? JOB_SILENT : JOB_RUNNING;
}

static void name_code_addresses(struct framer *framer)
{
    const int64_t start_ns = monotonic_ns();
    if (start_ns < framer->naming_due_ns)
        return;
    watch_name_code_addresses(&framer->watch, &framer->symbols, &framer->warnings);
    framer->naming_due_ns = start_ns + NAMING_ONE_IN * (monotonic_ns() - start_ns);
}

static void add_title(const struct framer *framer, enum job_state state, struct buffer *out)
{
    const struct watch *watch = &framer->watch;
    const char *program = NULL;
    uint64_t length_ns = 0;
    for (uint32_t rank = 0; rank < watch->run.ranks; rank++) {
        const struct watched *watched = &watch->ranks[rank];
        const struct rank *facts = &watched->rank;
        if (!watched->heard)
            continue;
        const uint64_t ns = watched_ns_since(watched, facts->process.start_ticks);
        const uint64_t after_ns = facts->ended ? watched_ns_since(watched, facts->end_ticks) : 0;
        program = program ? program : facts->process.program;
        length_ns = MAX(length_ns, ns - MIN(after_ns, ns));
    }
    SCOPED(buffer) line = {0};
    const struct figure length = figure_duration((double)length_ns / NS_PER_S);
    buffer_format(&line, "%s, %s rank%s, ", program ? program : watch->run.folder.text,
                  figure_count(watch->run.ranks).text, watch->run.ranks == 1 ? "" : "s");
    if (state == JOB_STARTING)
        buffer_format(&line, "not heard from yet");
    else if (state == JOB_SILENT)
        buffer_format(&line, "ran for %s, and has been silent for %s: killed or suspended",
                      length.text, figure_duration((double)framer->silent_ns / NS_PER_S).text);
    else
        buffer_format(&line, "%s %s", state == JOB_RUNNING ? "running for" : "finished after",
                      length.text);
    paragraph(out, "mpiprof: %s", buffer_text(&line));
    buffer_format(out, "\n");
}

enum job_state framer_draw(struct framer *framer, size_t lines, bool to_the_end, struct buffer *out)
{
    enum {
        FRAME_LINES = 3 /* The last table's heading and foot, and the way to the report. */
    };
    const size_t start = out->size;
    const enum job_state state = refresh(framer, to_the_end);
    add_title(framer, state, out);
    if (state == JOB_RUNNING || state == JOB_SILENT) {
        name_code_addresses(framer);
        struct run_summary summary = {0};
        SCOPED(arena) arena = {0};
        job_status_of_watch(&framer->watch, &framer->symbols, &summary, &arena);
        report_hang(&summary, out);
        report_recent(&summary, MIN(lines / 4, MAX_ACTIVITIES), out);
        const size_t used = text_lines(out, start) + FRAME_LINES;
        report_current_calls(&summary, MAX(lines - MIN(used, lines), MIN_GROUPS), out);
    }
    SCOPED(array) warnings = warnings_texts(&framer->warnings);
    ARRAY_EACH (const char *, warning, &warnings)
        paragraph(out, "Warning: %s", *warning);
    if (memory_ran_out())
        paragraph(out, "Warning: memory ran out, so some of the job is not shown.");
    if (state == JOB_SILENT || state == JOB_FINISHED) {
        buffer_format(out, "Full report: mpiprof report ");
        text_as_shell_word(framer->watch.run.folder.text, out);
        buffer_format(out, "\n");
    }
    return state;
}
