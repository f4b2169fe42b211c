#include "core/record/pausing.h"

#include <stdlib.h>

#include "core/process/clock.h"
#include "core/process/state.h"
#include "core/stream/stream.h"

/* After the window, ranks keep what links need for this long, since theirs end at other moments. */
#define WINDOW_GRACE_NS (2 * NS_PER_S)

struct pauses own_pauses;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool started, asked, wanted_paused;
static uint64_t last_stored_ticks = UINT64_MAX;
static unsigned callers;

static void apply(uint64_t ticks)
{
    const struct pause_record record = {ticks, wanted_paused};
    if (pauses_switch(&own_pauses, record)) {
        stream_put_record(&pause_layout, &record);
    } else if (wanted_paused && !pause_around(&own_pauses, ticks, ticks) && FIRST_TIME()) {
        stream_put_note("there were too many pauses to keep, so the later ones were recorded.");
    }
}

void pausing_start(const struct settings *settings, uint64_t start_ticks)
{
    HOLD(&lock);
    started = true;
    wanted_paused = asked ? wanted_paused : settings->paused;
    apply(start_ticks);
    if (settings->mode != MODE_TRACE || (!settings->start_after_ns && !settings->duration_ns))
        return;
    struct window_record window = {0, UINT64_MAX};
    if (settings->start_after_ns)
        window.from_ticks = start_ticks + clock_ticks_in((int64_t)settings->start_after_ns);
    if (settings->duration_ns) {
        window.to_ticks =
            MAX(window.from_ticks, start_ticks) + clock_ticks_in((int64_t)settings->duration_ns);
        PUBLISH(last_stored_ticks, window.to_ticks + clock_ticks_in(WINDOW_GRACE_NS));
    }
    pauses_set_window(&own_pauses, window);
    stream_put_record(&window_layout, &window);
}

bool pausing_set(bool paused)
{
    SHIELD;
    HOLD(&lock);
    const bool was_paused = wanted_paused;
    asked = true;
    wanted_paused = paused;
    if (started && is_recording())
        apply(clock_ticks() + paused); /* The latest event may have this very tick. */
    return was_paused;
}

void pausing_note_caller(void)
{
    static THREAD_LOCAL bool counted;
    if (!counted)
        __atomic_add_fetch(&callers, 1, __ATOMIC_RELEASE);
    counted = true;
}

/* Only times say in which order several threads used a channel, so then they stay. */
const struct chunk *pausing_filter(const struct chunk *chunk, struct chunk **spare)
{
    if (chunk->row_count && chunk->rows[0].enter_ticks > PUBLISHED(last_stored_ticks)) {
        stream_drop_chunks();
        return NULL;
    }
    if (PUBLISHED(callers) > 1 || !pauses_touch(&own_pauses, chunk) ||
        (!*spare && !(*spare = malloc(sizeof **spare))))
        return chunk;
    pauses_blank(&own_pauses, chunk, *spare);
    return *spare;
}
