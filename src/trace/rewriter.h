/* Makes the blocks of a thinned stream from those of a stream, one at a time.
 *
 * Events go through a thinner. Outside the slices, one sample stands for several, and takes their
 * time. Records are gathered into fewer blocks, and all else stays as it is. */
#pragma once

#include "trace/reader.h"
#include "trace/thinner.h"

struct rewriter {
    struct thinning_aim aim;
    struct thinner *thinner;
    struct packer packer;
    struct anchor anchor; /* The latest. */
    struct buffer records, samples;
    struct table pools; /* Of the samples that wait for one to stand for them. */
    uint64_t random;
    uint64_t memory_ticks; /* Of the latest record of memory that was kept. */
    struct buffer events;
    struct buffer out; /* The caller empties it. It fails without memory. */
};

/* It must stay where it is. False without memory; rewriter_free is due in either case. */
bool rewriter_open(struct rewriter *rewriter, struct thinning_aim aim);
void rewriter_free(struct rewriter *rewriter);

/* Takes the reader's current block. */
void rewriter_add(struct rewriter *rewriter, struct reader *reader, const struct block *block);

/* Ends with the record of what has been kept, and returns that. The stream's later blocks may then
 * follow as they are. */
struct thinning_record rewriter_finish(struct rewriter *rewriter);
