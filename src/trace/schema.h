/* The records of a stream. Tags, values and the order of fields are part of the format. The tags 19
 * to 23 are those of trace/heartbeat.h. */
#pragma once

#include "trace/record.h"
#include "util/hash.h"

/* The rank itself. The first record of every stream. */
struct process_record {
    uint64_t rank, ranks, pid;
    uint64_t clock_domain;   /* Equal for ranks whose counters read the same. */
    uint64_t before_init_ns; /* From the start of the process to entering MPI_Init. */
    uint64_t init_ns;
    uint64_t start_ticks;      /* When MPI_Init returned to the application. */
    uint64_t sample_period_ns; /* Zero without the sampler. */
    uint64_t origin_ticks;     /* An anchor from before MPI_Init. */
    int64_t origin_monotonic_ns, origin_real_ns;
    const char *program, *command, *job_id, *host, *mpi_library, *clock_name;
    const char *user_code; /* MPIPROF_USER_CODE. */
};
static const struct layout process_layout = LAYOUT(1, struct process_record, program);

/* Where the rank may run. The strings are lists such as "0-3,8". */
struct placement_record {
    uint64_t unbound;
    const char *cpus, *cores, *packages, *numa_nodes;
};
static const struct layout placement_layout = LAYOUT(2, struct placement_record, cpus);

enum call_class {
    CLASS_OTHER,
    CLASS_LIFE, /* MPI_Init and MPI_Finalize, which lie outside the run. */
    CLASS_SEND,
    CLASS_RECEIVE,
    CLASS_SEND_RECEIVE,
    CLASS_PROBE,
    CLASS_START,
    CLASS_COMPLETION,
    CLASS_BARRIER, /* Collectives, by who needs data from whom. */
    CLASS_ALL_TO_ALL,
    CLASS_ALL_TO_ALL_V, /* Some pairs may exchange nothing. */
    CLASS_ONE_TO_ALL,
    CLASS_ALL_TO_ONE,
    CLASS_PREFIX,
    CLASS_NEIGHBOURS,
    CLASS_CONSTRUCTOR,
    CLASS_FILE,
    CLASS_CLOCK,
    CLASS_ONE_SIDED,
    CLASS_WINDOW_SYNC,
    CLASS_LOCAL, /* It has no part in communication. */
};

struct call_record {
    uint64_t id, class;
    const char *name;
};
static const struct layout call_layout = LAYOUT(3, struct call_record, name);

/* The build id is in hexadecimal. For a file without one, it and `contents` are the two stand-ins
 * of module_identity.h. */
struct module_record {
    uint64_t id;
    const char *path, *build_id, *contents;
    const char *real_path; /* If `path` is a link, or leads through one. */
};
static const struct layout module_layout = LAYOUT(4, struct module_record, path);

/* A place in a script. In a sample, the line may be zero. */
struct script_record {
    uint64_t code_address, line, function_line;
    const char *function, *file;
};
static const struct layout script_layout = LAYOUT(17, struct script_record, function);

enum {
    COMMUNICATOR_WORLD = 1, /* The identities that are not hashes. */
    COMMUNICATOR_SELF = 2,
};

enum communicator_flags {
    COMMUNICATOR_INTER = 1 << 0,
    COMMUNICATOR_OVERTAKING = 1 << 1, /* mpi_assert_allow_overtaking was set. */
    COMMUNICATOR_ADOPTED = 1 << 2,    /* Its making was not seen; the identity may be shared. */
    COMMUNICATOR_OPEN = 1 << 3,       /* Some members belong to another job. */
    COMMUNICATOR_CHANNEL = 1 << 4,    /* Traffic of the parent that is matched on its own. */
    COMMUNICATOR_WINDOW = 1 << 5,     /* Two kinds of channel. */
    COMMUNICATOR_FILE = 1 << 6,
};

/* What a rank moved in a collective, with a block counted once for each rank that it is for. */
struct collective_traffic {
    uint64_t sent_bytes, received_bytes;
};

/* Written again when it gets a name or a flag. An empty name changes none. */
struct communicator_record {
    uint64_t identity, parent, flags;
    uint64_t rank;    /* This rank's place in it. */
    uint64_t members; /* Of this job, in both groups. */
    uint64_t call;    /* For a persistent collective's channel, one more than the id of its call. */
    uint64_t remote;  /* The size of an inter-communicator's other group. */
    uint64_t has_traffic; /* Such a channel has this in place of an EVENT_TRAFFIC at each start. */
    struct collective_traffic traffic;
    uint64_t site, site_call; /* The call that made it: its code address or zero, and its id. */
    const char *name, *made_by;
};
static const struct layout communicator_layout = LAYOUT(5, struct communicator_record, name);

/* The name of a region, or of any other annotation. */
struct region_record {
    uint64_t identity;
    const char *name;
};
static const struct layout region_layout = LAYOUT(6, struct region_record, name);

/* At `ticks`, give or take half the round trip, the parent domain's counter read `parent_ticks`. */
struct sync_record {
    uint64_t parent_domain, ticks, parent_ticks, round_trip_ticks;
};
static const struct layout sync_layout = LAYOUT_OF_NUMBERS(7, struct sync_record);

/* A warning from the recorder, for the report. */
struct note_record {
    const char *text;
};
static const struct layout note_layout = LAYOUT(8, struct note_record, text);

/* The latest call of a thread that had not finished. */
struct current_record {
    uint64_t thread, call, site;
    uint64_t object; /* For a call that completes one request, the event that posted it. */
    int64_t peer, tag;
    uint64_t enter_ticks, returned;

    /* Only in a heartbeat. */
    uint64_t since_ticks; /* When it entered the call, left it, or began to poll. */
    uint64_t polling;     /* It has lately found nothing. Call and site are those of the poll. */
    uint64_t heartbeats;  /* How many earlier ones found it in the same call, or still polling. */
    uint64_t unfollowed;  /* The call has a request that the message counters lack. */
    int64_t send_peer, send_tag; /* The other half of an MPI_Sendrecv. */
};
static const struct layout current_layout = LAYOUT_OF_NUMBERS(9, struct current_record);

/* The rank reached MPI_Finalize, and the stream is whole. */
struct end_record {
    uint64_t ticks;
    uint64_t cost_ns; /* The time that recording has added, as the rank estimates it. Or zero. */
};
static const struct layout end_layout = LAYOUT_OF_NUMBERS(10, struct end_record);

/* From here on the rank kept totals only. In profile mode this is the start. */
struct limit_record {
    uint64_t ticks;
};
static const struct layout limit_layout = LAYOUT_OF_NUMBERS(16, struct limit_record);

/* Recording pauses or resumes. */
struct pause_record {
    uint64_t ticks, paused;
};
static const struct layout pause_layout = LAYOUT_OF_NUMBERS(24, struct pause_record);

/* Events have times only within this. Totals are not affected. */
struct window_record {
    uint64_t from_ticks, to_ticks;
};
static const struct layout window_layout = LAYOUT_OF_NUMBERS(25, struct window_record);

/* Which of the rank's events and samples a thinned stream has. See trace/thinning.h. */
struct thinning_record {
    uint64_t period_bits, slice_bits; /* Their lengths are these powers of two nanoseconds. */
    uint64_t long_ns; /* A call this long is kept wherever it lies, as is such work before one. */
    uint64_t silence_ns; /* So is one that uses a peer or a communicator again after this long. */
    uint64_t sample_ns;  /* Outside the slices, a sample stands for about so much time. */
    uint64_t folds_tags; /* Skips count messages by their tags modulo TAG_BUCKETS. */
    uint64_t whole_from_ticks; /* No event is missing after this. */
};
static const struct layout thinning_layout = LAYOUT_OF_NUMBERS(56, struct thinning_record);

#define EVERY_THREAD UINT64_MAX

struct relay_record {
    uint64_t thread;
};
static const struct layout relay_layout = LAYOUT_OF_NUMBERS(26, struct relay_record);

/* What one MPE id stands for: EVENT_BEGIN, EVENT_END or EVENT_MARK. With the kind EVENT_NUMBERED,
 * it only says that the rank has such events. */
struct numbering_record {
    uint64_t number, kind;
    const char *name;
};
static const struct layout numbering_layout = LAYOUT(27, struct numbering_record, name);

/* Written when the process's resident memory has changed. */
struct memory_record {
    uint64_t ticks, bytes, peak_bytes;
};
static const struct layout memory_layout = LAYOUT_OF_NUMBERS(28, struct memory_record);

/* A rank that this one exchanges data with in a communicator's neighbourhood collectives. */
struct neighbour_record {
    uint64_t communicator, peer;
};
static const struct layout neighbour_layout = LAYOUT_OF_NUMBERS(29, struct neighbour_record);

/* How long a sampled thread was ready to run, and had no core. */
struct queueing_record {
    uint64_t thread, ns;
};
static const struct layout queueing_layout = LAYOUT_OF_NUMBERS(30, struct queueing_record);

/* While the rank was sampled, its CPUs ran for `busy_ns`, and a hypervisor kept them from running
 * for `stolen_ns`. */
struct stolen_record {
    uint64_t stolen_ns, busy_ns;
};
static const struct layout stolen_layout = LAYOUT_OF_NUMBERS(40, struct stolen_record);

/* A file that a sample names, without its folder. */
struct file_record {
    uint64_t id;
    const char *name;
};
static const struct layout file_layout = LAYOUT(54, struct file_record, name);

/* What the process has used since MPI_Init. The bytes are those of its system calls, without the
 * profiler's. A later record replaces an earlier. */
struct usage_record {
    uint64_t user_ns, system_ns;
    uint64_t minor_faults, major_faults, page_bytes;
    uint64_t has_bytes, read_bytes, written_bytes;
};
static const struct layout usage_layout = LAYOUT_OF_NUMBERS(55, struct usage_record);

/* Samples found a thread in the MPI library for so long, in calls that no wrapper had seen. */
struct missed_record {
    uint64_t thread, cpu_ns;
};
static const struct layout missed_layout = LAYOUT_OF_NUMBERS(37, struct missed_record);

/* The first record of a block of totals. Those after this one make up the rest. */
struct thread_total {
    uint64_t first_ticks, last_ticks;
    uint64_t calls, mpi_ticks; /* Calls made inside other calls add no time here. */
    uint64_t poll_gap_ticks;   /* Between the polls of a fold. */
    uint64_t overhead_ticks;   /* Closing chunks. */
    uint64_t events, chunks;
    uint64_t objectless_events;   /* Left out of the objects' totals, for lack of room. */
    uint64_t flows, pairs, texts; /* Events of those that have ids, and events with a text. */
    uint64_t syncs;               /* Its events of trace/thread_calls.h, apart from spans. */
    uint64_t blocked_ticks;       /* In those of plain threads that another thread ended. */
};
static const struct layout thread_total_layout = LAYOUT_OF_NUMBERS(11, struct thread_total);

struct site_total {
    uint64_t call, site;
    uint64_t calls, bytes, ticks, min_ticks, max_ticks;
};
static const struct layout site_total_layout = LAYOUT_OF_NUMBERS(12, struct site_total);

struct region_total {
    uint64_t identity;
    uint64_t calls, ticks, self_ticks;
    uint64_t crossed, unclosed, unopened;
};
static const struct layout region_total_layout = LAYOUT_OF_NUMBERS(13, struct region_total);

/* Sent messages whose size in bytes takes `bits` bits to write. */
struct size_total {
    uint64_t bits, messages, bytes;
};
static const struct layout size_total_layout = LAYOUT_OF_NUMBERS(14, struct size_total);

/* The events of one kind on a communicator, window or file. Only accesses have a peer. */
struct object_total {
    uint64_t object, kind;
    int64_t peer;
    uint64_t events, bytes, ticks;
};
static const struct layout object_total_layout = LAYOUT_OF_NUMBERS(18, struct object_total);

/* A code address in the stack of some long call. */
struct frame_total {
    uint64_t code_address;
};
static const struct layout frame_total_layout = LAYOUT_OF_NUMBERS(15, struct frame_total);

/* The polls of folds that begin at one site. */
struct poll_total {
    uint64_t site;
    uint64_t calls, gap_ticks;
    uint64_t series;      /* Unbroken ones that ended here. */
    uint64_t interrupted; /* Those of them that the thread left to start something else. */
    uint64_t unanswered;  /* Those that did not end because a poll found something. */
    uint64_t ticks;       /* In the polls. */
    uint64_t short_gap_ticks, long_gap_ticks; /* From one of these folds to the next poll. */
};
static const struct layout poll_total_layout = LAYOUT_OF_NUMBERS(31, struct poll_total);

/* The annotations of one name, or number, and kind. */
struct mark_total {
    uint64_t identity, kind;
    uint64_t count;
    uint64_t sum; /* Of intervals' nanoseconds. For other kinds, of their ticks, modulo 2^64. */
};
static const struct layout mark_total_layout = LAYOUT_OF_NUMBERS(32, struct mark_total);

struct value_total {
    uint64_t identity;
    uint64_t count, not_finite;
    double min, max, sum;
};
static const struct layout value_total_layout = LAYOUT_OF_NUMBERS(33, struct value_total);

struct phase_total {
    uint64_t identity;
    uint64_t iterations, ticks, mpi_ticks, min_ticks, max_ticks;
};
static const struct layout phase_total_layout = LAYOUT_OF_NUMBERS(34, struct phase_total);

#define MAX_COUNTERS 8

struct counter_record {
    uint64_t place; /* Among the counters of a reading. */
    const char *name;
};
static const struct layout counter_layout = LAYOUT(35, struct counter_record, name);

struct counter_total {
    uint64_t region, place;
    uint64_t count, self_count;
    uint64_t ticks; /* For how long it was counted. */
};
static const struct layout counter_total_layout = LAYOUT_OF_NUMBERS(36, struct counter_total);
