/* Finds the landmarks: the events around which a thinned trace is kept.
 *
 * An event is one if it, or the work before it, reaches into a slice or is long. For one that
 * communicates, polls and local calls count as that work. An event is also one if it ends a long
 * silence towards its peer or communicator, since that is what ends another rank's long wait. What
 * counts as long rises until such events are few enough. */
#pragma once

#include "trace/chunk.h"
#include "trace/thinning.h"

#define SILENCE_SLOTS 256
#define LENGTH_BITS 64

struct thinning_aim {
    struct thinning_record thinning; /* To begin with. */
    struct anchor origin;            /* The rank's, as its process record has it. */
    uint64_t run_ns;                 /* From then to the last event. */
    uint64_t long_events;            /* About so many landmarks may lie outside the slices. */
};

/* What is remembered of a thread from chunk to chunk. All zero is a new one. */
struct rhythm {
    uint64_t left_ticks, communicated_ticks;
    uint64_t used_ticks[SILENCE_SLOTS]; /* By a hash of the peer and the communicator. */
};

struct landmark {
    uint32_t row;
    uint8_t length_bits, silence_bits;
    bool is_certain; /* It is one whatever counts as long. */
    bool is_skip;    /* It is none, but an earlier skip. */
};

struct landmarks {
    struct thinning_aim aim; /* Its thinning has the present thresholds. */
    uint64_t threads;
    uint64_t lengths[LENGTH_BITS], silences[LENGTH_BITS]; /* How many, by their logarithms. */
    uint8_t slots[CHUNK_SIGNATURES];
    bool communicates[CHUNK_SIGNATURES];
    struct landmark found[CHUNK_ROWS];
};

/* Lists the chunk's landmarks in `found`, in order, and returns their number. */
size_t landmarks_find(struct landmarks *landmarks, struct rhythm *thread, const struct chunk *chunk,
                      struct anchor anchor);
