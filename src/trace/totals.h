/* One thread's totals. Their size depends on the program's code, not on how long it runs.
 *
 * The recorder adds each chunk as it closes, and stores the result when the thread ends. For a
 * thread that never ended, the reader adds up the stored chunks in the same way. */
#pragma once

#include "trace/annotation_totals.h"
#include "trace/chunk.h"
#include "trace/pauses.h"
#include "trace/regions.h"
#include "util/common.h"

/* Polls that are no further apart are folded. A gap of the second length is long enough to sleep.
 */
#define FOLD_GAP_NS (5 * NS_PER_US)
#define LONG_GAP_NS (50 * NS_PER_US)

/* Polls with no other call between them that has a part in communication. */
struct poll_series {
    uint64_t calls;      /* Zero unless the latest call was a poll, or the answer to one. */
    uint64_t answer;     /* The site of that answer. */
    uint64_t idle_tests; /* Those from that site since, which had nothing left to test. */
    bool is_one_sided;   /* Nothing tells the answer to those from a poll. */
    uint64_t exit_ticks; /* Of the latest poll. */
    uint64_t first_site; /* Of its latest fold. */
    uint64_t sites;      /* A bit for each, by its hash. */
};

struct totals {
    struct thread_total thread;
    struct table sites;   /* struct site_total */
    struct table sizes;   /* struct size_total */
    struct table objects; /* struct object_total */
    struct table frames;  /* struct frame_total */
    struct table polls;   /* struct poll_total */
    struct regions regions;
    struct annotation_totals annotations;
    const struct pauses *pauses; /* None at first. */
    bool call_paused;            /* The latest call, whose parts may follow in the next chunk. */
    uint64_t long_gap_ticks;     /* LONG_GAP_NS. Its owner sets it. */
    struct poll_series series;
    struct buffer sums; /* Working memory. */
};

void totals_init(struct totals *totals);
void totals_free(struct totals *totals);

/* Chunks must be sound, and come in order. */
void totals_add_chunk(struct totals *totals, const struct chunk *chunk);

/* Starts totals that take over the thread's own figures and all that is open, and leave the sums.
 * The payload of the finished continuation, followed by totals_write_sums of `totals`, has all. */
void totals_init_continuation(struct totals *continuation, const struct totals *totals);

/* Writes the records that a reader only has to add up. */
void totals_write_sums(const struct totals *totals, struct buffer *payload);

/* Closes open regions at `end_ticks`, and writes the payload of a block of totals. */
void totals_finish(struct totals *totals, uint64_t end_ticks, struct buffer *payload);
