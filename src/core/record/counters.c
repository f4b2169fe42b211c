#include "core/record/counters.h"

#include <stdlib.h>
#include <string.h>

#include "core/process/clock.h"
#include "core/record/papi.h"
#include "core/stream/stream.h"

bool counters_are_on;

#ifdef HAVE_PAPI

struct thread_counters {
    int set;
    uint64_t ticks; /* Of the latest reading. */
    long long counts[MAX_COUNTERS];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char *events[MAX_COUNTERS];
static uint32_t event_count;
static THREAD_LOCAL struct thread_counters *own;
static THREAD_LOCAL bool has_failed;

static void add_event(int set, const char *name)
{
    for (uint32_t i = 0; i < event_count; i++)
        if (strcmp(events[i], name) == 0)
            return;
    struct error error = {0};
    if (event_count == MAX_COUNTERS)
        error_set(&error, "at most %d events can be counted", MAX_COUNTERS);
    else if (papi_add(set, name, &error) == 0 && (events[event_count] = strdup(name)))
        event_count++;
    if (error_is_set(&error))
        stream_put_note("%s of MPIPROF_COUNTERS is not counted: %s. `papi_avail` and "
                        "`papi_native_avail` list this machine's events.",
                        name, error.text);
}

/* Keeps those that can be counted together. */
static int choose_events(const char *names, struct error *error)
{
    const int set = papi_load(error) < 0 ? -1 : papi_open(error);
    if (set < 0)
        return -1;
    char *list = strdup(names);
    char *rest = NULL;
    for (char *name = list ? strtok_r(list, ", ", &rest) : NULL; name;
         name = strtok_r(NULL, ", ", &rest))
        add_event(set, name);
    free(list);
    const int status = event_count ? papi_start(set, error) : 0;
    papi_close(set);
    return status;
}

void counters_prepare(const char *names)
{
    struct error error = {0};
    if (!*names)
        return;
    if (choose_events(names, &error) < 0) {
        stream_put_note("MPIPROF_COUNTERS is ignored: %s.", error.text);
        return;
    }
    for (uint32_t i = 0; i < event_count; i++)
        stream_put_record(&counter_layout, &(struct counter_record){i, events[i]});
    counters_are_on = event_count > 0;
}

static void stop_thread(void)
{
    HOLD(&lock);
    if (own && own->set >= 0)
        papi_close(own->set);
    free(own);
    own = NULL;
}

static int start_thread(struct error *error)
{
    HOLD(&lock);
    if (!(own = calloc(1, sizeof *own)))
        return error_set(error, "out of memory");
    if ((own->set = papi_open(error)) < 0)
        return -1;
    for (uint32_t i = 0; i < event_count; i++)
        if (papi_add(own->set, events[i], error) < 0)
            return -1;
    return papi_start(own->set, error);
}

static void give_up(const char *reason)
{
    stop_thread();
    has_failed = true;
    if (FIRST_TIME())
        stream_put_note("the counters of some threads are missing: %s.", reason);
}

void counters_read(struct recorder *recorder)
{
    if (has_failed)
        return;
    SHIELD;
    const bool is_first = !own;
    if (is_first) {
        struct error error = {0};
        if (start_thread(&error) < 0) {
            give_up(error.text);
            return;
        }
    }
    long long counts[MAX_COUNTERS] = {0};
    if (!papi_read(own->set, counts)) {
        give_up("PAPI cannot read them, perhaps because other users hold the processor's counters");
        return;
    }
    const uint64_t now = clock_ticks();
    uint64_t values[1 + MAX_COUNTERS] = {now - own->ticks};
    for (uint32_t i = 0; i < event_count; i++)
        values[1 + i] = (uint64_t)MAX(counts[i] - own->counts[i], 0);
    own->ticks = now;
    memcpy(own->counts, counts, sizeof counts);
    if (!is_first)
        recorder_add_values(recorder, plain_signature(EVENT_COUNTERS, FLAG_VALUES), now, 0, values,
                            1 + event_count);
}

void counters_catch_up(void)
{
    if (own && is_recording() && this_thread.recorder)
        counters_read(this_thread.recorder);
}

/* A forked child shares its parent's counters, and must not stop them. */
void counters_end_thread(void)
{
    if (!own || !is_recording())
        return;
    SHIELD;
    counters_catch_up();
    stop_thread();
}

#else

void counters_prepare(const char *names)
{
    if (*names)
        stream_put_note("MPIPROF_COUNTERS is ignored, because this mpiprof was built without PAPI. "
                        "Install PAPI's development package, and configure again.");
}

void counters_read(struct recorder *recorder)
{
    (void)recorder;
}

void counters_catch_up(void)
{
}

void counters_end_thread(void)
{
}

#endif
