/* The live file: all that a rank has recorded and not yet written to its stream.
 *
 * The recorder works in a shared mapping of it, so it outlasts a killed process. It is a header
 * and then one slot for each thread, each padded to LIVE_ALIGNMENT. Every count is raised only
 * after what it counts is in place. */
#pragma once

#include "trace/chunk.h"
#include "trace/thread_calls.h"
#include "util/common.h"

#define LIVE_MAGIC "mpilive\n"
#define LIVE_ALIGNMENT ((size_t)65536)
#define LIVE_PADDED(type) ((sizeof(type) + LIVE_ALIGNMENT - 1) / LIVE_ALIGNMENT * LIVE_ALIGNMENT)
#define LIVE_RECORD_BYTES (60U << 10)
#define LIVE_OUTBOX_BYTES (448U << 10)
#define FOLD_MEMBERS 16U

struct live_header {
    struct stream_header stream;
    struct anchor anchor;
    uint64_t outbox_offset; /* Where in the stream the outbox belongs. */
    uint32_t outbox_bytes, record_bytes;
    uint8_t records[LIVE_RECORD_BYTES]; /* The payload of the next block of records. */
    uint8_t outbox[LIVE_OUTBOX_BYTES];  /* Whole blocks. */
    uint64_t totals_only;               /* Chunks are now dropped as they close. */
};

/* A thread's latest call. */
struct current {
    uint64_t enter_ticks; /* Zero before the first. */
    uint64_t site, object;
    int32_t peer, tag;
    uint32_t call, inside;
};

struct fold_member {
    uint64_t site;
    uint64_t call;
    uint64_t values[FOLD_VALUES];
};

/* Polls that found nothing, one soon after another, counted by call site. */
struct fold {
    uint64_t enter_ticks, exit_ticks;
    uint64_t member_count;
    uint64_t flags; /* FLAG_POLLING or none. */
    struct fold_member members[FOLD_MEMBERS];
};

struct held_event {
    uint64_t call; /* Zero if there is none. */
    uint64_t site, flags;
    uint64_t enter_ticks, exit_ticks;
    uint64_t values[SYNC_VALUES]; /* With FLAG_VALUES. */
};
_Static_assert((int)SYNC_VALUES == (int)SYNC_FOLD_VALUES, "a held event may be of either kind");

/* OpenMP calls that are not rows yet: a fold, and the call after it. That one joins the fold if the
 * work after it turns out to be short. */
struct sync_series {
    struct held_event fold, latest;
};

struct live_slot {
    uint64_t in_use;
    struct current current;
    struct fold fold;
    struct chunk chunk;
    struct sync_series series; /* It and `fold` are never open together. */

    /* The OpenMP call that the thread was in at the latest snapshot, and until then. A worker's
     * closing barrier may be followed by idling. */
    struct held_event open_calls[2];
};

static inline struct signature held_signature(const struct held_event *held, enum event_kind kind)
{
    return (struct signature){
        .site = held->site,
        .peer = PEER_NONE,
        .tag = TAG_NONE,
        .call = (uint16_t)held->call,
        .kind = (uint16_t)kind,
        .flags = (uint32_t)held->flags | PARADIGM_OPENMP << PARADIGM_SHIFT,
    };
}

/* The signature of the event that stands for one of `count` members. The first event spans the
 * whole fold. */
static inline struct signature fold_signature(const struct fold *fold, uint32_t index,
                                              uint64_t count)
{
    const struct fold_member *member = &fold->members[index];
    bool single = count == 1 && member->values[FOLD_CALLS] == 1;
    return (struct signature){
        .site = member->site,
        .peer = PEER_NONE,
        .tag = TAG_NONE,
        .call = (uint16_t)member->call,
        .kind = EVENT_POLL,
        .flags = (uint32_t)(fold->flags & FLAG_POLLING) | (single ? 0 : FLAG_VALUES) |
                 (index ? FLAG_PART : 0),
    };
}

/* What a recorder must leave free in its chunk, so that an open fold can always be added. */
#define FOLD_MAX_VALUES (FOLD_MEMBERS * (1U + FOLD_VALUES))

/* Copies a slot's events, with its open fold or series as the last of them. Its thread may be
 * adding to it, but must not be closing the chunk. False if the slot makes no sense. */
bool live_copy_chunk(const struct live_slot *slot, struct chunk *copy);

/* Adds the slot's open calls to such a copy, unless the thread has gone on since. */
void live_add_open_calls(const struct live_slot *slot, struct chunk *copy);

struct current_record current_record_of(struct current current, uint32_t thread);

/* Appends a block with one current call, if the thread has made any. */
bool live_pack_current(const struct current_record *current, struct anchor anchor,
                       struct packer *packer, struct buffer *out);

/* What an unfinished rank holds beyond its stream. */
struct leftovers {
    uint64_t min_bytes; /* The stream is known to be whole up to here. Zero if nothing is known. */
    uint64_t max_bytes; /* The blocks repeat whatever it has from here on. */
    struct buffer blocks;
};

/* Reads a live file, whose rank may still be running. False if some of it makes no sense. */
bool live_recover(int descriptor, uint32_t rank, struct leftovers *leftovers);
