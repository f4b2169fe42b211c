#include "core/markers.h"

#include <stdlib.h>

#include "core/clock.h"
#include "core/handle_map.h"
#include "core/stream.h"
#include "core/threads.h"
#include "mpiprof.h"

#define MOST_NAME_BYTES 1023
#define MOST_NAMES 16384
#define MOST_EARLY 16
#define OTHER_NAMES "(other regions)"

/* The names that the stream defines, by their identity. */
static struct handle_map names = HANDLE_MAP_OF(bool);
static size_t name_count;

/* The regions that this thread has open while nothing is being recorded. */
static THREAD_LOCAL char *early[MOST_EARLY];
static THREAD_LOCAL unsigned early_count;

static const char *name_or_stand_in(const char *name)
{
    if (!name)
        return "(null)";
    return *name ? name : "(empty)";
}

static void define(uint64_t identity, const char *name, size_t length)
{
    char text[MOST_NAME_BYTES + 1] = "";
    memcpy(text, name, length);
    stream_put_record(&region_layout, &(struct region_record){identity, text});
    handle_map_add(&names, identity);
    __atomic_add_fetch(&name_count, 1, __ATOMIC_RELAXED);
}

static uint64_t identity_of(const char *name)
{
    size_t length = strnlen(name, MOST_NAME_BYTES);
    uint64_t identity = hash_bytes(0, name, length);
    if (LIKELY(handle_map_find(&names, identity)))
        return identity;
    if (__atomic_load_n(&name_count, __ATOMIC_RELAXED) >= MOST_NAMES) {
        name = OTHER_NAMES;
        length = strlen(name);
        identity = hash_bytes(0, name, length);
    }
    if (!handle_map_find(&names, identity))
        define(identity, name, length);
    return identity;
}

HOT void record(struct recorder *recorder, enum event_kind kind, uint32_t flags, const char *name)
{
    struct signature signature = {
        .object = identity_of(name),
        .peer = PEER_NONE,
        .tag = TAG_NONE,
        .kind = kind,
        .flags = flags,
    };
    recorder_add(recorder, signature, clock_ticks(), 0);
    if (UNLIKELY(!recorder->attention_ticks))
        recorder_attend(recorder, 0, 0, 0);
}

void markers_resume(void)
{
    SHIELD;
    struct recorder *recorder = threads_attach();
    for (unsigned i = 0; i < early_count; i++) {
        if (recorder)
            record(recorder, EVENT_BEGIN, FLAG_EARLY, early[i]);
        free(early[i]);
    }
    early_count = 0;
}

static void remember(enum event_kind kind, const char *name)
{
    SHIELD;
    if (kind == EVENT_BEGIN) {
        if (early_count < MOST_EARLY && (early[early_count] = strndup(name, MOST_NAME_BYTES)))
            early_count++;
        return;
    }
    for (unsigned i = early_count; i-- > 0;) {
        if (strncmp(early[i], name, MOST_NAME_BYTES) == 0) {
            free(early[i]);
            memmove(&early[i], &early[i + 1], (--early_count - i) * sizeof early[0]);
            return;
        }
    }
}

HOT void mark(enum event_kind kind, const char *name)
{
    name = name_or_stand_in(name);
    if (UNLIKELY(!is_recording())) {
        remember(kind, name);
        return;
    }
    if (UNLIKELY(!this_thread.recorder || early_count))
        markers_resume();
    if (LIKELY(this_thread.recorder))
        record(this_thread.recorder, kind, 0, name);
}

EXPORT void mpiprof_begin(const char *name)
{
    mark(EVENT_BEGIN, name);
}

EXPORT void mpiprof_end(const char *name)
{
    mark(EVENT_END, name);
}
