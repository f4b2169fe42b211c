#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/frame.h"
#include "cli/output.h"
#include "util/launch.h"
#include "util/quantity.h"
#include "util/text.h"
#include "util/timing.h"
#include "util/typed.h"

#define PLAIN_LINES 40
#define MIN_INTERVAL_NS (100 * NS_PER_MS)
#define GIVE_UP_NS (10 * NS_PER_S) /* Of silence. */

#define CURSOR_HOME "\033[H"
#define CLEAR_LINE "\033[K"
#define CLEAR_BELOW "\033[J"

static struct option interval_option = {"interval", "TIME", "Between frames.", "1s"};
static struct option frames_option = {"frames", "N", "Stops after so many."};

/* No rows if the output is not a terminal that can be drawn on. */
static struct winsize screen_size(void)
{
    struct winsize size = {0};
    if (!terminal_can_draw(STDOUT_FILENO))
        return size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0 || size.ws_row < 2 || size.ws_col < 2)
        size = (struct winsize){.ws_row = 24, .ws_col = 80};
    return size;
}

/* Draws over the last frame. No mode of the terminal is changed, so nothing needs restoring. */
static void draw(const char *text, struct winsize size)
{
    fputs(CURSOR_HOME, stdout);
    for (unsigned row = 1; *text && row < size.ws_row; row++) {
        const size_t length = strcspn(text, "\n");
        const size_t fitting = text_bytes_of(text, size.ws_col - 1U);
        printf("%.*s" CLEAR_LINE "\n", (int)MIN(length, fitting), text);
        text += length + (text[length] != '\0');
    }
    fputs(CLEAR_BELOW, stdout);
}

static int follow(struct framer *framer, int64_t interval_ns, uint64_t frames)
{
    SCOPED(buffer) text = {0};
    const int64_t start_ns = monotonic_ns();
    for (uint64_t frame = 1;; frame++) {
        const int64_t next_ns = monotonic_ns() + interval_ns;
        const struct winsize size = screen_size();
        buffer_clear(&text);
        const enum job_state state =
            framer_draw(framer, size.ws_row ? size.ws_row - 1U : PLAIN_LINES, false, &text);
        if (size.ws_row)
            draw(buffer_text(&text), size);
        else
            printf("%s%s", frame > 1 ? "\n" : "", buffer_text(&text));
        const int status = finish_output();
        /* Long enough to see a heartbeat change, should the job's clocks be far from ours. */
        const bool watched_long =
            monotonic_ns() - start_ns > framer->watch.silent_after_ns - HEARTBEAT_PERIOD_NS;
        if (status != EXIT_SUCCESS || frame == frames || state == JOB_FINISHED ||
            (state == JOB_SILENT && framer->silent_ns > GIVE_UP_NS && watched_long))
            return status;
        const int64_t left_ns = next_ns - monotonic_ns();
        sleep_ns(MAX(left_ns, MIN_INTERVAL_NS / 2));
    }
}

static int top(char **operands)
{
    uint64_t interval_ns;
    if (!parse_duration(interval_option.value, &interval_ns) || interval_ns < MIN_INTERVAL_NS ||
        interval_ns > INT64_MAX / 2)
        refuse_value(&interval_option, "a time of 100ms or more");
    const char *count = frames_option.value;
    uint64_t frames = 0;
    if (count && !typed_is_unlimited(count) && (!parse_count(count, &frames) || !frames))
        refuse_value(&frames_option, "a whole number above zero");

    SCOPED(framer) framer = {0};
    if (framer_open(&framer, operands[0]) < 0)
        return EXIT_FAILURE;
    return follow(&framer, (int64_t)interval_ns, frames);
}

const struct command top_command = {
    "top",
    "RUN [--interval TIME] [--frames N]",
    "Shows what a running job is doing, every second",
    top,
    "It ends with the job, or at Ctrl-C. Unless its output is a terminal, frames follow each "
    "other as plain text. It does not disturb the job or write to RUN.",
    {"mpiprof top app.mpiprof", "mpiprof top app.mpiprof --interval 1m > progress.log"},
    {"RUN"},
    {&interval_option, &frames_option},
};
