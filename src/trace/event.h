/* What an event is: a signature, which repeats, and two times, which do not.
 *
 * A thread's events are in the order they ended, so a call made from a callback comes before the
 * call around it. A call that does several things (MPI_Waitall, MPI_Sendrecv) is one event with
 * times, followed by parts that have none of their own. The values here are part of the format. */
#pragma once

#include <inttypes.h>
#include <stdbool.h>
#include <stdint.h>

enum event_kind {
    EVENT_CALL,       /* A call that is only timed. */
    EVENT_SEND,       /* object: communicator. */
    EVENT_RECEIVE,    /* Posted and completed at once. Peer, tag and bytes are the message's. */
    EVENT_POST,       /* A receive takes its place in the queue. Peer and tag may be wildcards. */
    EVENT_PROBE,      /* A probe found a message and left it. */
    EVENT_COMPLETE,   /* object: request. For a receive, peer, tag and bytes are the message's. */
    EVENT_CANCEL,     /* object: request. Only its completion says whether this worked. */
    EVENT_RELEASE,    /* object: request, which was freed while still active. */
    EVENT_COLLECTIVE, /* object: communicator. peer: the root. */
    EVENT_POLL,       /* Found nothing. With values, one call site's share of a fold. */
    EVENT_PUT,        /* object: window. peer: the target. */
    EVENT_GET,
    EVENT_EPOCH_OPEN, /* object: window. peer: the lock's target. For a group, none, and parts. */
    EVENT_EPOCH_CLOSE,
    EVENT_FLUSH,
    EVENT_READ, /* object: file. */
    EVENT_WRITE,
    EVENT_DRAIN, /* It returns once the rank's buffered sends have gone. */
    EVENT_SYNC,  /* These two are calls among threads. See trace/thread_calls.h. */
    EVENT_SYNC_FOLD,
    EVENT_BEGIN = 32, /* object: region. Kinds from here on are not calls. */
    EVENT_END,
    EVENT_STACK,     /* A part of a long call. Its values are code addresses, innermost first. */
    EVENT_OVERHEAD,  /* The recorder closed a chunk. */
    EVENT_LIFE,      /* MPI_Init or MPI_Finalize. */
    EVENT_NOTHING,   /* Keeps the place of an event in a pause. */
    EVENT_TRAFFIC,   /* A part of a collective with uneven blocks. Its values are a struct
                        collective_traffic. */
    EVENT_CONSTRUCT, /* The span of a thread's long share of a parallel region, or of a long task.
                        It comes after the events within it, and is only for timelines. */
    EVENT_SKIP,      /* The time of events that thinning has left out. See trace/skips.h. */

    /* The user's annotations. object: a name. Their values may end with a text, as may a region's.
     */
    EVENT_MARK = 48,
    EVENT_VALUE,      /* The first value is a double. */
    EVENT_PHASE,      /* Without a name, it only ends the one before. bytes: iterations pruned. */
    EVENT_PAIR_BEGIN, /* The first value is an id, here and in the next three. */
    EVENT_PAIR_END,
    EVENT_HAND_OFF,
    EVENT_PICK_UP,  /* It lasts as long as the thread may have been waiting for it. */
    EVENT_INTERVAL, /* Two values: how many nanoseconds ago it began, and how many it lasted. */
    EVENT_NUMBERED, /* object: an MPE id, which a numbering_record explains. */

    EVENT_COUNTERS = 60, /* See trace/annotation_totals.h. */
};

enum event_flags {
    FLAG_PART = 1 << 0,
    FLAG_VALUES = 1 << 1,
    FLAG_NESTED = 1 << 2,        /* Made from a callback, inside another call. */
    FLAG_FAILED = 1 << 3,        /* The call returned an error. */
    FLAG_REQUEST = 1 << 4,       /* A later event completes this one. */
    FLAG_FOREIGN = 1 << 5,       /* The request is an event id, not a distance back. */
    FLAG_CANCELLED = 1 << 6,     /* The status says that the cancel worked. */
    FLAG_WILDCARD = 1 << 7,      /* The receive did not name both source and tag. */
    FLAG_SYNCHRONOUS = 1 << 8,   /* MPI_Ssend and its forms. */
    FLAG_EARLY = 1 << 9,         /* The region was begun before MPI_Init. */
    FLAG_EXPOSURE = 1 << 10,     /* The epoch is one in which others may access this rank. */
    FLAG_POLLING = 1 << 11,      /* The fold waits for something; others only read the clock. On a
                                    one-sided call, it reads the same place again, or serves that. */
    FLAG_EXCLUSIVE = 1 << 12,    /* MPI_LOCK_EXCLUSIVE. */
    FLAG_IN_PLACE = 1 << 13,     /* The collective was given MPI_IN_PLACE. */
    FLAG_BUFFERED = 1 << 14,     /* MPI_Bsend and its forms. */
    FLAG_NAMED_SOURCE = 1 << 15, /* With FLAG_WILDCARD: only the tag was left open. */
    FLAG_IN_TEAM = 1 << 16, /* After this OpenMP call, the thread works in a region of several. */
    FLAG_HOLDING = 1 << 17, /* After it, the thread holds a lock or is in a critical section. */
    FLAG_UNTIL_TASK = 1 << 18, /* The thread left the call to run a task, and comes back to it. */
    FLAG_MOVED = 1 << 19,      /* The marker lay within a skip, and now stands at its edge. */
};

/* What a call belongs to. It lies in the flags, from PARADIGM_SHIFT up. Calls of every paradigm
 * nest on timelines; only MPI's count in the totals, and the others' time is the program's own. */
enum paradigm {
    PARADIGM_MPI,
    PARADIGM_OPENMP,
    PARADIGM_THREAD,
    PARADIGM_IO,
    PARADIGMS
};

#define PARADIGM_SHIFT 24

/* Peers are ranks in MPI_COMM_WORLD, or one of these. */
enum {
    PEER_NONE = -1, /* No peer, or MPI_PROC_NULL. */
    PEER_ANY = -2,
    PEER_OUTSIDE = -3, /* A process of another job. */
    TAG_NONE = -1,
    TAG_ANY = -2,
};

/* The values of a poll that stands for several. */
enum {
    FOLD_CALLS,
    FOLD_TICKS,
    FOLD_MIN_TICKS,
    FOLD_MAX_TICKS,
    FOLD_VALUES
};

struct signature {
    uint64_t site; /* A code address. */
    uint64_t object;
    uint64_t bytes;
    int32_t peer, tag;
    uint16_t call, kind;
    uint32_t flags;
};

static inline bool kind_is_call(unsigned kind)
{
    return kind < EVENT_BEGIN;
}

static inline bool kind_is_sync(unsigned kind)
{
    return kind == EVENT_SYNC || kind == EVENT_SYNC_FOLD;
}

/* Such an event ends a series of polls. */
static inline bool kind_communicates(unsigned kind)
{
    return kind == EVENT_PICK_UP ||
           (kind_is_call(kind) && kind != EVENT_POLL && kind != EVENT_CALL && !kind_is_sync(kind));
}

static inline enum paradigm paradigm_of(const struct signature *signature)
{
    return (enum paradigm)(signature->flags >> PARADIGM_SHIFT);
}

static inline bool is_mpi_call(const struct signature *signature)
{
    return kind_is_call(signature->kind) && paradigm_of(signature) == PARADIGM_MPI;
}

/* A fold or a part of one, or a one-sided call that polls. */
static inline bool is_poll(const struct signature *signature)
{
    return signature->kind == EVENT_POLL || signature->flags & FLAG_POLLING;
}

/* Whether the user's code made it, so that its object is a name or a number. */
static inline bool kind_is_annotation(unsigned kind)
{
    return kind == EVENT_BEGIN || kind == EVENT_END ||
           (kind >= EVENT_MARK && kind <= EVENT_NUMBERED);
}

/* Whether it changes which region or phase the thread's later events lie in. */
static inline bool kind_nests(unsigned kind)
{
    return kind == EVENT_BEGIN || kind == EVENT_END || kind == EVENT_PHASE;
}

#define MAX_TEXT_BYTES 1023 /* Of a name too. */

/* How many of an annotation's values come before its text. */
static inline uint32_t values_before_text(unsigned kind)
{
    if (kind == EVENT_INTERVAL)
        return 2;
    return kind == EVENT_VALUE || (kind >= EVENT_PAIR_BEGIN && kind <= EVENT_PICK_UP);
}

static inline bool kind_refers_to_request(unsigned kind)
{
    return kind == EVENT_COMPLETE || kind == EVENT_CANCEL || kind == EVENT_RELEASE;
}

/* A code address is a module's id and an offset from its load bias. Module 0 holds bare addresses.
 * The offset lies inside the instruction meant, so a return address is stored less one. */
#define CODE_ADDRESS_OFFSET_BITS 48
#define MODULE_SCRIPT 0xffffU /* Its code addresses are defined one by one. */

static inline uint64_t code_address_of(uint32_t module, uint64_t offset)
{
    return (uint64_t)module << CODE_ADDRESS_OFFSET_BITS |
           (offset & ((UINT64_C(1) << CODE_ADDRESS_OFFSET_BITS) - 1));
}

static inline uint32_t code_address_module(uint64_t code_address)
{
    return (uint32_t)(code_address >> CODE_ADDRESS_OFFSET_BITS);
}

static inline uint64_t code_address_offset(uint64_t code_address)
{
    return code_address_of(0, code_address);
}

/* Within a rank, an event's id is its thread and its place among that thread's events. */
#define EVENT_INDEX_BITS 42
#define MAX_THREADS (UINT32_C(1) << (64 - EVENT_INDEX_BITS))

static inline uint64_t event_id(uint32_t thread, uint64_t index)
{
    return (uint64_t)thread << EVENT_INDEX_BITS | index;
}

static inline uint32_t event_thread(uint64_t id)
{
    return (uint32_t)(id >> EVENT_INDEX_BITS);
}

static inline uint64_t event_index(uint64_t id)
{
    return id & ((UINT64_C(1) << EVENT_INDEX_BITS) - 1);
}

/* An event as users see it, such as r3t0e1234. */
#define EVENT_ID_FORMAT "r%" PRIu64 "t%" PRIu32 "e%" PRIu64
#define EVENT_ID_PARTS(rank, id) (uint64_t)(rank), event_thread(id), event_index(id)

#define COMMUNICATOR_ID_FORMAT "c%016" PRIx64

/* The id of the event that posted the request which event `id` refers to. */
static inline uint64_t request_of(const struct signature *signature, uint64_t id)
{
    return signature->flags & FLAG_FOREIGN ? signature->object : id - signature->object;
}
