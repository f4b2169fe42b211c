#include "core/annotate/markers.h"

#include <string.h>

#include "core/process/clock.h"
#include "core/record/counters.h"
#include "core/record/threads.h"
#include "mpiprof.h"

#define MAX_EARLY 16

/* What this thread has open while nothing is being recorded. */
static THREAD_LOCAL struct {
    bool any;
    unsigned count;
    mpiprof_handle regions[MAX_EARLY];
    mpiprof_handle phase;
} early;

HOT void record(struct recorder *recorder, enum event_kind kind, uint32_t flags,
                mpiprof_handle name)
{
    const uint64_t identity = name ? name_identity(name) : 0;
    /* Made in one piece: to change a field and then copy the whole stalls the processor. */
    recorder_add(recorder,
                 (struct signature){.object = identity,
                                    .peer = PEER_NONE,
                                    .tag = TAG_NONE,
                                    .kind = (uint16_t)kind,
                                    .flags = flags},
                 clock_ticks(), 0);
    if (UNLIKELY(!recorder->extras_ticks))
        recorder_add_extras(recorder, 0, 0, 0);
}

void markers_resume(void)
{
    struct recorder *recorder = threads_attach();
    if (recorder && early.phase)
        record(recorder, EVENT_PHASE, 0, early.phase);
    if (recorder && early.count)
        counters_before_marker(recorder);
    for (unsigned i = 0; recorder && i < early.count; i++)
        record(recorder, EVENT_BEGIN, FLAG_EARLY, early.regions[i]);
    memset(&early, 0, sizeof early);
}

HOT struct recorder *own_recorder(void)
{
    if (UNLIKELY(!is_recording()))
        return NULL;
    if (UNLIKELY(!this_thread.recorder || early.any))
        markers_resume();
    return this_thread.recorder;
}

struct recorder *markers_recorder(void)
{
    return own_recorder();
}

void markers_add(struct recorder *recorder, const struct annotation *annotation)
{
    uint64_t values[COUNT_OF(annotation->values) + MAX_TEXT_BYTES / sizeof(uint64_t) + 1];
    uint32_t count = values_before_text(annotation->kind);
    memcpy(values, annotation->values, sizeof annotation->values);
    const size_t length = annotation->text ? strnlen(annotation->text, MAX_TEXT_BYTES) : 0;
    if (length) {
        values[count + (length - 1) / sizeof *values] = 0;
        memcpy(values + count, annotation->text, length);
        count += (uint32_t)((length - 1) / sizeof *values + 1);
    }

    struct signature signature = plain_signature(annotation->kind, count ? FLAG_VALUES : 0);
    signature.object = annotation->object;
    const uint64_t now = clock_ticks();
    const uint64_t since = annotation->since_ticks ? MIN(annotation->since_ticks, now) : now;
    recorder_add_values(recorder, signature, since, now - since, values, count);
    if (!recorder->extras_ticks)
        recorder_add_extras(recorder, 0, 0, 0);
}

void markers_add_named(const char *name, struct annotation annotation)
{
    struct recorder *recorder = markers_recorder();
    if (!recorder)
        return;
    annotation.object = name_identity(name_of(name));
    markers_add(recorder, &annotation);
}

static void remember(enum event_kind kind, mpiprof_handle name)
{
    early.any = true;
    if (kind == EVENT_PHASE) {
        early.phase = name;
    } else if (kind == EVENT_BEGIN) {
        if (early.count < MAX_EARLY)
            early.regions[early.count++] = name;
    } else {
        unsigned after = early.count;
        while (after && early.regions[after - 1] != name)
            after--;
        if (after)
            memmove(&early.regions[after - 1], &early.regions[after],
                    (early.count-- - after) * sizeof(mpiprof_handle));
    }
}

HOT void mark(enum event_kind kind, mpiprof_handle name, const char *text)
{
    struct recorder *recorder = own_recorder();
    if (UNLIKELY(!recorder)) {
        remember(kind, name);
        return;
    }
    if (kind != EVENT_PHASE)
        counters_before_marker(recorder);
    if (text)
        markers_add(recorder, &(struct annotation){kind, name_identity(name), .text = text});
    else
        record(recorder, kind, 0, name);
}

EXPORT void mpiprof_begin(const char *name)
{
    mark(EVENT_BEGIN, name_of(name), NULL);
}

EXPORT void mpiprof_end(const char *name)
{
    mark(EVENT_END, name_of(name), NULL);
}

EXPORT void mpiprof_begin_with(const char *name, const char *text)
{
    mark(EVENT_BEGIN, name_of(name), text);
}

EXPORT void mpiprof_end_with(const char *name, const char *text)
{
    mark(EVENT_END, name_of(name), text);
}

EXPORT mpiprof_handle mpiprof_region(const char *name)
{
    return name_of(name);
}

EXPORT void mpiprof_enter(mpiprof_handle region)
{
    mark(EVENT_BEGIN, LIKELY(region) ? region : name_of(NULL), NULL);
}

EXPORT void mpiprof_leave(mpiprof_handle region)
{
    mark(EVENT_END, LIKELY(region) ? region : name_of(NULL), NULL);
}

EXPORT void mpiprof_phase(const char *name)
{
    mark(EVENT_PHASE, name ? name_of(name) : NULL, NULL);
}
