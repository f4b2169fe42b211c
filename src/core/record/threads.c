#include "core/record/threads.h"

#include <stdlib.h>

#include "core/process/clock.h"
#include "core/record/counters.h"
#include "core/stream/live_file.h"
#include "core/stream/stream.h"

/* Each thread leaves records behind, and takes memory in the merge. */
#define MANY_THREADS 8192U
#define MANY_TRACED_THREADS (1U << 20)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct array all = ARRAY_OF(struct recorder *);
static struct array idle = ARRAY_OF(struct recorder *);
static struct array vacant = ARRAY_OF(struct recorder *); /* Idle, but not finished. */
static struct chunk *scratch;
static pthread_key_t exit_key;
static char no_recorder; /* Under that key, for a thread that only borrows recorders. */
static bool all_relay;
static THREAD_LOCAL bool is_relay;

static void define_relay(void)
{
    if (threads_is_relay())
        stream_put_record(
            &relay_layout,
            &(struct relay_record){PUBLISHED(all_relay) ? EVERY_THREAD : thread_number()});
}

void threads_mark_relay(bool all_of_them)
{
    bool *mark = all_of_them ? &all_relay : &is_relay;
    if (__atomic_exchange_n(mark, true, __ATOMIC_ACQ_REL))
        return;
    if (this_thread.recorder && is_recording())
        define_relay();
    else
        threads_attach();
}

bool threads_is_relay(void)
{
    return is_relay || PUBLISHED(all_relay);
}

bool threads_are_too_many(void)
{
    static bool too_many;
    if (PUBLISHED(too_many))
        return true;
    const uint32_t count = thread_numbers_used();
    if (count < MANY_THREADS || (count < MANY_TRACED_THREADS && stream_takes_events()))
        return false;
    if (!__atomic_exchange_n(&too_many, true, __ATOMIC_ACQ_REL))
        stream_put_note("the program started so many threads that the later ones were not sampled, "
                        "and share their numbers. Calls and regions are all counted.");
    return true;
}

static void detach(void *recorder)
{
    counters_end_thread();
    this_thread.ready = this_thread.recorder = NULL;
    this_thread.frame = 0;
    if (!is_recording() || recorder == &no_recorder)
        return;
    SHIELD;
    const bool passes_on = !is_relay && threads_are_too_many() && recorder_is_at_rest(recorder);
    HOLD(&lock);
    if (!passes_on || !array_push(&vacant, &recorder)) {
        recorder_finish(recorder, clock_ticks(), scratch);
        array_push(&idle, &recorder);
    }
    /* A later destructor of this thread that calls MPI starts afresh, under a new number. */
    this_thread.number = 0;
    this_thread.born_ticks = 0;
}

int threads_start(struct error *error)
{
    scratch = malloc(sizeof *scratch);
    errno = scratch ? pthread_key_create(&exit_key, detach) : ENOMEM;
    return errno ? error_set_errno(error, "cannot set up the recorder") : 0;
}

static struct recorder *take_recorder(struct error *error)
{
    struct recorder **reused = array_last(&idle);
    if (reused) {
        idle.count--;
        return *reused;
    }
    struct live_slot *slot = live_file_add_slot(error);
    struct recorder *recorder = slot ? calloc(1, sizeof *recorder) : NULL;
    if (!recorder || !array_push(&all, &recorder)) {
        free(recorder);
        error_set(error, "out of memory");
        return NULL;
    }
    recorder->slot = slot;
    pthread_mutex_init(&recorder->closing, NULL);
    return recorder;
}

static void read_own_cpu_time(struct recorder *recorder)
{
    recorder->cpu_read_ticks = clock_ticks();
    recorder->cpu_read_ns = time_ns(CLOCK_THREAD_CPUTIME_ID);
}

/* A thread that has a number already is being sampled under it. */
static struct recorder *take_over(void)
{
    struct recorder **last = this_thread.number || is_relay ? NULL : array_last(&vacant);
    if (!last)
        return NULL;
    vacant.count--;
    this_thread.number = 1 + event_thread((*last)->slot->chunk.first_event);
    read_own_cpu_time(*last);
    return *last;
}

/* A plain thread's first event, if it began during the recording. */
static void add_start(struct recorder *recorder)
{
    const struct creation *creation = &this_thread.creation;
    if (!creation->is_plain || !this_thread.born_ticks)
        return;
    const uint64_t ticks = MAX(this_thread.born_ticks, creation->ticks);
    const uint64_t values[SYNC_VALUES] = {
        [SYNC_CAUSE_EVENT] = creation->event, [SYNC_CAUSE_TICKS] = ticks - creation->ticks};
    struct signature signature = plain_sync_signature(CALL_THREAD_START, 0);
    signature.flags |= creation->ticks ? FLAG_VALUES : 0;
    recorder_add_values(recorder, signature, ticks, 0, values, SYNC_VALUES);
}

static struct recorder *start_afresh(void)
{
    struct error error = {0};
    uint32_t number = thread_number();
    if (number >= MAX_THREADS)
        error_set(&error, "the program has started more than %u threads", MAX_THREADS);
    struct recorder *recorder = error_is_set(&error) ? NULL : take_recorder(&error);
    if (!recorder) {
        recording_fail(error.text);
        return NULL;
    }
    recorder_start(recorder, number);
    add_start(recorder);
    return recorder;
}

struct recorder *threads_attach(void)
{
    if (this_thread.recorder)
        return this_thread.recorder;
    SHIELD;
    HOLD(&lock);
    if (!is_recording())
        return NULL;
    struct recorder *recorder = take_over();
    if (!recorder && !(recorder = start_afresh()))
        return NULL;
    pthread_setspecific(exit_key, recorder);
    this_thread.recorder = recorder;
    define_relay();
    return recorder;
}

void threads_give_up_recorder(void)
{
    pthread_setspecific(exit_key, &no_recorder);
    this_thread.ready = this_thread.recorder = NULL;
    this_thread.number = 0;
}

void threads_borrow(struct recorder *recorder)
{
    if (!pthread_getspecific(exit_key))
        pthread_setspecific(exit_key, &no_recorder);
    read_own_cpu_time(recorder);
}

static void visit_one(recorder_visitor *visit, void *context, struct recorder *recorder)
{
    HOLD(&recorder->closing);
    if (!recorder->finished)
        visit(context, recorder, scratch);
}

void threads_visit(void (*begin)(void *context), recorder_visitor *visit, void *context)
{
    HOLD(&lock);
    if (begin)
        begin(context);
    ARRAY_EACH (struct recorder *, recorder, &all)
        visit_one(visit, context, *recorder);
}

struct gathering {
    struct chunk_encoder encoder;
    struct buffer *blocks;
};

static void gather_chunk(void *context, struct recorder *recorder, struct chunk *copy)
{
    struct gathering *gathering = context;
    gathering->blocks->failed |=
        !live_copy_chunk(recorder->slot, copy) ||
        !chunk_encode(&gathering->encoder, copy, clock_anchor(), gathering->blocks);
}

void threads_copy_open_chunks(struct buffer *blocks)
{
    struct gathering gathering = {.blocks = blocks};
    threads_visit(NULL, gather_chunk, &gathering);
    chunk_encoder_free(&gathering.encoder);
}

void threads_finish(uint64_t end_ticks)
{
    HOLD(&lock);
    ARRAY_EACH (struct recorder *, recorder, &all)
        recorder_finish(*recorder, end_ticks, scratch);
}
