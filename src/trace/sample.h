/* What the sampler saw. The payload of a block of samples is these, one after another. */
#pragma once

#include "util/buffer.h"

#define SAMPLE_MAX_FRAMES 256

enum sample_kind {
    SAMPLE_APPLICATION,
    SAMPLE_MPI,      /* Inside the call `call`. */
    SAMPLE_PROFILER, /* In the recorder, outside the call's own time. */
    SAMPLE_START,    /* Not samples, but the two ends of a thread's sampled life. */
    SAMPLE_STOP,
    SAMPLE_PAUSED, /* It only accounts for CPU time. */
    SAMPLE_SYNC,   /* Inside the call `call` of trace/thread_calls.h. */
};

/* Its words are stored in this order. */
struct sample {
    uint64_t thread;
    uint64_t ticks;  /* Zero where equal samples were added together. */
    uint64_t cpu_ns; /* The thread's CPU time since its previous sample. */
    uint64_t kind;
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

void sample_write(struct buffer *out, const struct sample *sample);

/* False at the end, and at a broken sample, which also sets in->failed. */
bool sample_next(struct cursor *in, struct sample *sample);
