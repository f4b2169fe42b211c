/* A heartbeat: how a rank is doing, in a size that does not depend on how long it has run.
 *
 * Each tail ends with one, and so does a whole stream. Its payload is a heartbeat_record, a
 * current_record for each thread, and any number of the other records below. Their tags and the
 * order of their fields are part of the format. */
#pragma once

#include "trace/schema.h"

#define HEARTBEAT_PERIOD_NS NS_PER_S

enum heartbeat_flags {
    HEARTBEAT_ENDED = 1 << 0,       /* The rank has reached MPI_Finalize. */
    HEARTBEAT_EXITING = 1 << 1,     /* Its process is ending without that. */
    HEARTBEAT_CONCURRENT = 1 << 2,  /* One thread may call MPI while another is inside it. */
    HEARTBEAT_COLLECTIVES = 1 << 3, /* The channels of collectives are listed. */
    HEARTBEAT_MESSAGES = 1 << 4,    /* So are those of messages, and the open requests. */
    HEARTBEAT_CROWDED = 1 << 5, /* A channel that is not listed may have been used all the same. */
    HEARTBEAT_LAGGING = 1 << 6, /* Other nodes get a heartbeat only with each sync. */
};

struct heartbeat_record {
    uint64_t flags;
    uint64_t threads;      /* The application's, whether or not they call MPI. Zero if unknown. */
    uint64_t recent_ticks; /* How far back the recent_records reach. */
};
static const struct layout heartbeat_layout = LAYOUT_OF_NUMBERS(19, struct heartbeat_record);

/* Some of a stream's blocks, from the first of interest to the last. Zero for none. In a heartbeat,
 * these cover every block that defines something, so that a reader need not search for them. */
struct block_range {
    uint64_t first, last;
};
static const struct layout block_range_layout = LAYOUT_OF_NUMBERS(20, struct block_range);

/* Tags share a channel if they are equal modulo this. */
#define TAG_BUCKETS 251

/* Counts the sends or collectives that were posted, or the receives that were completed. */
struct channel_record {
    uint64_t kind; /* EVENT_SEND, EVENT_RECEIVE or EVENT_COLLECTIVE. */
    uint64_t communicator;
    int64_t peer;    /* Zero for collectives. */
    uint64_t bucket; /* The last word of the key. */
    uint64_t count, max_bytes;
    int64_t tag;         /* TAG_ANY once it has had several. */
    uint64_t thread;     /* The first to use it. */
    uint64_t disordered; /* Ordinals say nothing: threads or tags have mixed, or one cancelled. */

    /* The collective that was posted last. `latest_call` is one more than the id of its call. It is
     * zero for a call from a callback, which is counted before the call around it. */
    uint64_t latest_ordinal, latest_call;
    int64_t latest_root;
};
static const struct layout channel_layout = LAYOUT_OF_NUMBERS(21, struct channel_record);

#define CHANNEL_KEY_WORDS 4

/* An operation that was posted and is not known to be complete. */
struct request_record {
    uint64_t event;
    uint64_t kind; /* As for a channel. */
    uint64_t flags, call, communicator;
    int64_t peer, tag;
    uint64_t bytes;
    uint64_t ordinal; /* Of a send or a collective: its channel's count just after it. */
    uint64_t cancelling;
    uint64_t awaited_by; /* One more than the thread whose current call names it, or zero. */
};
static const struct layout request_layout = LAYOUT_OF_NUMBERS(22, struct request_record);

enum recent_kind {
    RECENT_CALL,       /* subject: the call's id. In ticks, as are the next two. */
    RECENT_POLLING,    /* Between the polls of a fold. */
    RECENT_REGION,     /* subject: its identity. Self time. */
    RECENT_FUNCTION,   /* subject: a code address. Sampled CPU time, in nanoseconds. */
    RECENT_PAUSED,     /* In ticks. The others leave this time out. */
    RECENT_SYNC,       /* subject: a call among threads. In ticks, of the rank's first thread. */
    RECENT_OTHER_SYNC, /* The same for OpenMP's calls on its other threads. */
};

/* What the rank's threads did within the heartbeat's recent_ticks. */
struct recent_record {
    uint64_t kind, subject;
    int64_t time;
};
static const struct layout recent_layout = LAYOUT_OF_NUMBERS(23, struct recent_record);
