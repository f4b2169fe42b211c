/* All that one rank's stream says, apart from its single events and samples. */
#pragma once

#include "analysis/engine/warnings.h"
#include "analysis/model/file_series.h"
#include "analysis/model/forks.h"
#include "analysis/model/mpe_ids.h"
#include "trace/annotation_totals.h"
#include "trace/pauses.h"
#include "trace/sample.h"
#include "trace/schema.h"
#include "trace/thinning.h"
#include "trace/thread_calls.h"
#include "trace/walk.h"
#include "util/common.h"

struct thread_facts {
    uint64_t thread;
    struct thread_total total;
    bool has_total;
    bool interim; /* `total` is one that the thread stored while it ran. */
    struct block_range event_blocks, sample_blocks;
    uint64_t stuck_ticks; /* In a call that never returned. `total` includes them. */
    uint64_t sampled_from_ticks, sampled_to_ticks;
    uint64_t cpu_ns;           /* In all of that time. */
    uint64_t unsampled_cpu_ns; /* After its last sample. */
    uint64_t outside_cpu_ns;   /* Of the samples outside MPI. */
    uint64_t wait_cpu_ns;      /* Of those in waits for plain threads, recorded or not. */
    uint64_t paused_cpu_ns;
    uint64_t blocked_ns;   /* Of the samples that found it blocked. */
    uint64_t operations;   /* Its events on communicators, windows and files. */
    bool in_team;          /* It has worked in an OpenMP team of several. */
    bool is_team_worker;   /* The runtime started it for that. It lives as long as the rank. */
    uint64_t idle_pool_ns; /* Of its CPU time. See profile/idle_pools.h. */
    uint64_t openmp_ticks; /* In OpenMP's calls. */
};

/* Whether it can wait for other threads, or make them wait, in a way that is recorded. */
static inline bool thread_takes_part(const struct thread_facts *thread)
{
    return thread->total.calls || thread->total.flows || thread->total.syncs || thread->in_team;
}

/* Whether it is a thread of the program's own, or a library's, that works for others. It loses
 * nothing while it has no work. */
static inline bool thread_is_helper(const struct thread_facts *thread)
{
    return thread->thread && !thread->total.calls && !thread->total.flows && !thread->in_team &&
           !thread->stuck_ticks;
}

/* In the calls among threads. */
static inline uint64_t thread_sync_ticks(const struct thread_facts *thread)
{
    return thread->openmp_ticks + thread->total.blocked_ticks;
}

/* The first that is known of a thread other than the main one. */
static inline uint64_t thread_born_ticks(const struct thread_facts *thread)
{
    if (thread->is_team_worker)
        return 0;
    return thread->sampled_from_ticks ? thread->sampled_from_ticks : thread->total.first_ticks;
}

enum poll_verdict {
    POLLS_WAIT,    /* The loop does next to nothing within its folds. Longer gaps may be work. */
    POLLS_IDLE,    /* It only passes time in its gaps, however long they are. */
    POLLS_UNCLEAR, /* It runs code until a poll succeeds, which may be work or a delay. */
    POLLS_WORK,
};

/* One thread's polls from one site. */
struct poll_loop {
    uint64_t thread;
    struct poll_total total;
    uint64_t verdict, busy_ns, busiest_code; /* From polling_judge. */
};

struct first_new {
    uint64_t thread, event;
};

struct rank {
    uint32_t number;
    struct process_record process;
    struct placement_record placement;
    struct table calls, modules, regions, communicators, scripts; /* Their records, by id. */
    struct array syncs, notes;
    struct array anchors; /* The first, the last, and one a minute between. */
    double ns_per_tick;
    struct table currents;         /* Each unfinished thread's latest call. */
    struct current_record current; /* The latest of any thread; zero in a finished rank. */
    bool ended;                    /* It reached MPI_Finalize. */
    bool limited;                  /* It stopped storing events at `limit_ticks`. */
    bool misses_calls;             /* Some MPI calls went round the wrappers. */
    bool several_threads;          /* More than one stored events. */
    uint64_t end_ticks;            /* When it ended, or was last heard of. */
    uint64_t limit_ticks;
    uint64_t cost_ns;   /* As in its end_record. */
    const char *damage; /* See reader_damage. */

    struct thinning_record thinning; /* Of its stream. */
    uint64_t most_events;            /* In all its stored chunks. */
    struct pauses pauses;
    bool windowed; /* It had a trace window. If that ended before the rank did, it is `limited` too.
                    */
    struct table relays, queueing;          /* Their records, by thread. */
    struct array neighbours;                /* Their records, in order, each once. */
    struct table counters;                  /* Their records, by place. */
    struct table files;                     /* struct named_file */
    struct table sync_totals, team_workers; /* Their records. */
    struct stolen_record stolen;
    struct usage_record usage; /* Zero where it was not recorded. */
    uint64_t peak_memory_bytes;
    struct mpe_ids mpe_ids;

    /* Only from rank_load_totals. Sums are over all threads. */
    struct table threads; /* struct thread_facts, in order, from thread 0 */
    struct table sites, region_totals, sizes, objects; /* Their records. */
    struct table code_addresses;                       /* Every one that the rank mentions. */
    struct table polls;                                /* struct poll_loop */
    struct annotation_totals annotations;
    uint64_t team_size; /* The threads that are `in_team`. */
    uint64_t cpu_ns;

    struct table first_new; /* In an increment, walks skip the events before these. */
    bool polls_judged;
    struct forks forks; /* From forks_search. */

    struct pool pool;
};

/* Fails if the rank left nothing that can be used. rank_free is due in either case. */
int rank_load(struct rank *rank, const struct run *run, uint32_t number, struct error *error);

/* The two halves of rank_load that do not touch a stream. */
void rank_init(struct rank *rank, uint32_t number);
void rank_add_records(struct rank *rank, struct cursor records);

/* As rank_load, and the totals. */
int rank_load_totals(struct rank *rank, const struct run *run, uint32_t number,
                     struct error *error);

/* The two steps of those, for a rank that is read an increment at a time. */
int rank_read_records(struct rank *rank, const struct run *run, struct error *error);
int rank_read_totals(struct rank *rank, const struct run *run, struct error *error);

void rank_free(struct rank *rank);

static inline uint64_t rank_ns(const struct rank *rank, uint64_t ticks)
{
    const double ns = (double)ticks * rank->ns_per_tick + 0.5;
    return ns < (double)MAX_NS ? (uint64_t)ns : MAX_NS;
}

/* Whether a counter could tick at that rate. */
static inline bool rate_is_sound(double ns_per_tick)
{
    return ns_per_tick > 1e-3 && ns_per_tick < 1e6;
}

bool rank_is_relay(const struct rank *rank, uint64_t thread);

/* What follows the number of a thread in its name on a timeline, such as " (relay)". */
const char *thread_name_suffix(const struct rank *rank, uint64_t thread);

/* Whether any of its threads stored calls among threads. */
bool rank_has_syncs(const struct rank *rank);

/* Whether the rank has pauses or a trace window. */
static inline bool rank_has_gaps(const struct rank *rank)
{
    return rank->pauses.count || rank->windowed;
}

/* Whether its events, with their times, are all that its totals were made from. */
static inline bool rank_has_every_event(const struct rank *rank)
{
    return !rank->limited && !rank->windowed && !is_thinned(&rank->thinning);
}

/* The anchor from which its slices of time count. */
static inline struct anchor rank_origin(const struct rank *rank)
{
    return (struct anchor){rank->process.origin_ticks, rank->process.origin_monotonic_ns,
                           rank->process.origin_real_ns};
}

/* Whether the rank's totals by site are all this thread's, and cover what its trace does. */
bool rank_totals_are_of(const struct rank *rank, const struct thread_facts *thread);

uint64_t rank_paused_ns(const struct rank *rank, uint64_t from_ticks, uint64_t to_ticks);

/* When it stopped recording for good: at its end, or at the start of a pause that lasts to that. */
static inline uint64_t rank_recorded_ticks(const struct rank *rank)
{
    const struct gap *pause = pause_around(&rank->pauses, rank->end_ticks, rank->end_ticks);
    return pause ? pause->from_ticks : rank->end_ticks;
}

/* The call that a collective on this communicator stands for, which MPI_Start does not tell. */
const struct call_record *rank_collective(const struct rank *rank, uint64_t call,
                                          uint64_t communicator);

/* Does nothing if the stream has shown no damage. */
void warn_of_damage(struct warnings *warnings, const struct rank *rank);

/* These give a stand-in for what a damaged stream does not define. */
const struct call_record *rank_call(const struct rank *rank, uint64_t id);
const char *rank_region_name(const struct rank *rank, uint64_t identity);

/* The file that a sample names. Its texts are empty if there is none. */
struct named_file rank_file(const struct rank *rank, uint64_t id);

/* The name of its call or annotation. Empty for the end of a phase. */
const char *rank_event_name(const struct rank *rank, const struct signature *signature);

/* Visits the rank's events, and notes any damage. False if the walker stopped it. Numbered events
 * come as the begins, ends and marks that they stand for. */
bool rank_walk_events(const struct run *run, struct rank *rank, const struct walker *walker);

/* The rank's struct memory_record, in order. The caller frees the array. */
struct array rank_read_memory(const struct run *run, uint32_t number);

/* Visits the rank's samples. Each thread's come in order. A worker's stacks go on as far as `forks`
 * knows. */
void rank_walk_samples(const struct run *run, const struct rank *rank,
                       void (*visit)(void *context, const struct sample *sample), void *context);

/* The two walks for one thread of a rank that was loaded with its totals. In a finished rank they
 * read only as far as that thread lived. The first returns false if it met damage. The second may
 * visit other threads' samples too. */
bool thread_walk_events(const struct run *run, const struct rank *rank,
                        const struct thread_facts *thread, const struct walker *walker);
void thread_walk_samples(const struct run *run, const struct rank *rank,
                         const struct thread_facts *thread,
                         void (*visit)(void *context, const struct sample *sample), void *context);
