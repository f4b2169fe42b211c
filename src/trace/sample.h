/* What the sampler saw. The payload of a block of samples is these, one after another. */
#pragma once

#include <string.h>

#include "util/buffer.h"

#define SAMPLE_MAX_FRAMES 256

enum sample_kind {
    SAMPLE_APPLICATION,
    SAMPLE_MPI,      /* Inside the call `call`. */
    SAMPLE_PROFILER, /* In the recorder, outside the call's own time. */
    SAMPLE_START,    /* Not samples, but the two ends of a thread's sampled life. An OpenMP worker
                        has a pair for each thread of the system that it has been. */
    SAMPLE_STOP,
    SAMPLE_PAUSED,  /* It only accounts for CPU time. */
    SAMPLE_SYNC,    /* Inside the call `call` of trace/thread_calls.h. A worker's closing barrier
                      goes by the name of the idling that follows it. */
    SAMPLE_BLOCKED, /* Asleep in the kernel, outside all recorded calls. It has no CPU time. */
};

/* What the kernel was doing for the thread, whether that ran or was blocked. Its value, its name in
 * the summary, and its words in a sentence. */
#define EACH_KERNEL_ACTION(X)                                                                      \
    X(ACTION_NONE, "other", "blocked")                                                             \
    X(ACTION_READ, "read", "reading")                                                              \
    X(ACTION_WRITE, "write", "writing")                                                            \
    X(ACTION_SYNC, "sync", "syncing")                                                              \
    X(ACTION_OPEN, "open", "opening")                                                              \
    X(ACTION_CLOSE, "close", "closing")                                                            \
    X(ACTION_METADATA, "metadata", "in metadata calls")                                            \
    X(ACTION_LOCK, "lock", "locking")                                                              \
    X(ACTION_SLEEP, "sleep", "sleeping")                                                           \
    X(ACTION_POLL, "poll", "waiting in poll or select")                                            \
    X(ACTION_CHILD, "child", "waiting for a child process")                                        \
    X(ACTION_THREAD, "thread", "waiting for another thread")                                       \
    X(ACTION_PAGE_FAULT, "page_fault", "in page faults")                                           \
    X(ACTION_MAP, "map", "mapping and unmapping memory")

#define AS_KERNEL_ACTION(value, name, words) value,

enum kernel_action {
    EACH_KERNEL_ACTION(AS_KERNEL_ACTION) KERNEL_ACTIONS
};

/* An unknown action counts as ACTION_NONE, and so does an unknown name. */
const char *action_name(uint64_t action);
const char *action_words(uint64_t action);
enum kernel_action action_named(const char *name);

/* Its words are stored in this order. */
struct sample {
    uint64_t thread;
    uint64_t ticks; /* Zero where equal samples were added together. */
    union {
        uint64_t cpu_ns;     /* The thread's CPU time since its previous sample. */
        uint64_t blocked_ns; /* In place of that, for SAMPLE_BLOCKED. */
    };
    uint16_t kind, action; /* These three make one word, from its low end. */
    uint32_t file;         /* The id of the file_record that the action concerns, or zero. */
    union {
        uint64_t call;
        uint64_t poll_site; /* Outside MPI, if the latest call was a poll: its fold's first site. */
    };
    uint64_t depth;
    uint64_t frames[SAMPLE_MAX_FRAMES]; /* Code addresses, innermost first. */
};

/* How many of the struct's words are in use. */
static inline size_t sample_words(const struct sample *sample)
{
    return offsetof(struct sample, frames) / sizeof(uint64_t) + sample->depth;
}

static inline uint64_t sample_word(const struct sample *sample, size_t place)
{
    uint64_t word;
    memcpy(&word, (const char *)sample + place * sizeof word, sizeof word);
    return word;
}

static inline void sample_set_word(struct sample *sample, size_t place, uint64_t word)
{
    memcpy((char *)sample + place * sizeof word, &word, sizeof word);
}

static inline uint64_t sample_cpu_ns(const struct sample *sample)
{
    return sample->kind == SAMPLE_BLOCKED ? 0 : sample->cpu_ns;
}

void sample_write(struct buffer *out, const struct sample *sample);

/* False at the end, and at a broken sample, which also sets in->failed. */
bool sample_next(struct cursor *in, struct sample *sample);
