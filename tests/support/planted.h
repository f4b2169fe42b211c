/* Seeded MPI programs with a planted delay, whose true waits and cause are known.
 *
 * A program repeats a few steps for some laps. In a step, every rank works equally long and then
 * communicates in one of the patterns of planted.c, unless a delay is planted there. simulator.c
 * plays a program on a simulated machine, and bench/planted.c on a real one. Nothing here uses the
 * code under test. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MAX_PLANTED_RANKS 8
#define MAX_PLANTED_THREADS 4
#define MAX_STEPS 5
#define MAX_MOVES 6
#define LARGE_BYTES 65536
#define NOBODY (-1)

/* Step i works in function i. The last function holds nothing but a planted delay. */
#define EACH_FUNCTION(X) X(assemble) X(smooth) X(advect) X(project) X(refine)
#define EXTRA_FUNCTION (MAX_STEPS - 1)

/* A verb is one MPI call, or a loop of polls that ends with the one that succeeds. */
enum verb {
    DO_NOTHING, /* Ends a script. */
    DO_WORK,
    DO_WORK_AND_TEST, /* It tests its request every few microseconds, until that is complete. */

    DO_SEND,
    DO_SSEND,
    DO_ISEND,
    DO_ISSEND,
    DO_START_SEND,
    DO_RECV,
    DO_RECV_ANY,
    DO_IRECV,
    DO_IRECV_ANY,
    DO_START_RECV,
    DO_SENDRECV,
    DO_PROBE,
    DO_MPROBE,
    DO_MRECV,
    DO_WAITALL,
    DO_SPIN_ON_TEST,
    DO_PAUSE_AND_TEST,
    DO_SLEEP_AND_TEST,
    DO_SPIN_ON_IPROBE,

    DO_BARRIER,
    DO_ALLREDUCE,
    DO_ALLGATHER,
    DO_ALLTOALL,
    DO_BCAST,
    DO_SCATTER,
    DO_REDUCE,
    DO_GATHER,
    DO_SCAN,
    DO_IBARRIER,
    DO_IALLREDUCE,
    DO_IBCAST,
    DO_NEIGHBOR_ALLTOALL,

    DO_PUT,
    DO_FENCE,
    DO_WIN_POST,
    DO_WIN_START,
    DO_WIN_COMPLETE,
    DO_WIN_WAIT,
    DO_LOCK,
    DO_UNLOCK,

    DO_WRITE_AT_ALL,
    DO_SET_VIEW,
    DO_SET_SIZE,
    VERBS
};

static inline bool verb_works(enum verb verb)
{
    return verb == DO_WORK || verb == DO_WORK_AND_TEST;
}

/* The ranks of a step's communicator stand in a circle, which begins with the leader. */
enum whom {
    OF_PREVIOUS, /* In a pattern of pairs, that is the partner. */
    OF_LEADER,
    OF_ALL,
    OF_LOWER,
    OF_NEIGHBOURS,
};

/* The call cannot return before those ranks have entered `awaited` in the same step. */
struct move {
    enum verb verb, awaited;
    enum whom whom;
    bool is_optional; /* Only some libraries wait there, and the simulated one does not. */
};

enum pattern_flags {
    IN_PAIRS = 1 << 0, /* Each pair has a leader. A rank that is left over only works. */
    IS_LARGE = 1 << 1, /* Its messages are too large to be sent eagerly. */
    ON_RING = 1 << 2,
    ON_WINDOW = 1 << 3,
    ON_FILE = 1 << 4,
};

struct pattern {
    const char *name;
    unsigned flags;
    struct move leader[MAX_MOVES];
    struct move others[MAX_MOVES]; /* Empty if they do as the leader does. */
};

/* What a step's communicator is made of. */
enum grouping {
    GROUP_WORLD,
    GROUP_REVERSED,
    GROUP_BY_PARITY,
};

struct step_plan {
    const struct pattern *pattern;
    enum grouping grouping;
    int leader; /* Its place, modulo the communicator's size. */
    uint64_t work_ns;
};

/* How a delay lies among a rank's threads. With the last three, every rank has it. */
enum shape {
    ON_ALL_THREADS,
    ON_ONE_THREAD, /* As its larger share of the step's loop. */
    IN_SERIAL,     /* Before the loop. */
    IN_CRITICAL,   /* After it, in equal parts. */
    IN_ONE_TASK,
    SHAPES
};

struct delay {
    uint64_t ns; /* In each lap. Zero if there is none. */
    int step, function, rank;
    bool moves_on; /* To the next rank with each lap. */
    enum shape shape;
    int thread;
    int first_lap, lap_count,
        every; /* If not zero, it lies only in those laps, or in every so many. */
};

struct plan {
    uint64_t seed;
    int ranks, laps, step_count;
    struct step_plan steps[MAX_STEPS];
    bool jitters;       /* Work varies by up to 2%, apart from that of the cause's step. */
    struct delay cause; /* What a profiler should name first. */
    struct delay decoy; /* A far smaller one, of another rank in another step. */
    int threads;        /* If there are several, each does a step's work, in a parallel loop. */
};

/* Without delays, each rank works for `work_ns` in all. A quarter of the seeds plant nothing. */
struct plan plan_create(uint64_t seed, int ranks, uint64_t work_ns);

/* The same with a team of threads on each rank. Then one rank will do. */
struct plan plan_create_hybrid(uint64_t seed, int ranks, int threads, uint64_t work_ns);

/* When the cause of a long run is there. */
enum course {
    THROUGHOUT,
    IN_LATER_PART, /* The decoy is there before it. */
    PERIODICALLY,
    ONCE,
    COURSES
};

/* A program of 2 to 4 ranks with so many laps of 400 us. */
struct plan plan_create_long(uint64_t seed, int laps, enum course course);

const char *function_name(int function);

/* The names of its patterns, and what is planted. The text lasts until the next call. */
const char *plan_text(const struct plan *plan);

/* What is done to the cause's function. */
enum change {
    UNCHANGED,
    BALANCED, /* Over all ranks and threads. */
    TWICE_AS_FAST,
    CHANGES
};

/* A rank at one step of one lap. */
struct turn {
    int lap, step, rank;
};

/* How long its DO_WORK spends in the function. */
uint64_t plan_work_ns(const struct plan *plan, enum change change, struct turn turn, int function);

/* The part of that which is a delay in any shape but the first. Each thread does all the rest. */
uint64_t plan_shaped_ns(const struct plan *plan, enum change change, struct turn turn,
                        int function);

/* Of the unchanged program, over all ranks and threads. */
uint64_t plan_all_work_ns(const struct plan *plan);

/* A rank's part in a step. Other ranks are given by their places in the communicator. */
struct role {
    const struct move *script;
    int colour, place, size;
    int ranks[MAX_PLANTED_RANKS]; /* The world's rank at each place. */
    int leader, previous, next;
};

struct role plan_role(const struct plan *plan, int step, int rank);

static inline uint64_t pattern_bytes(const struct pattern *pattern)
{
    return pattern->flags & IS_LARGE ? LARGE_BYTES : 8;
}

/* When a rank made each move of a turn. Times are above zero, and zero until they are known. */
struct timing {
    uint64_t enter_ns[MAX_MOVES], exit_ns[MAX_MOVES];
};

/* A run's timings are an array of `ranks * laps * step_count`, rank by rank. */
static inline int timing_index(const struct plan *plan, struct turn turn)
{
    return (turn.rank * plan->laps + turn.lap) * plan->step_count + turn.step;
}

/* The latest entry that the move awaits: zero if it awaits none, UINT64_MAX if one is not known. */
uint64_t plan_ready_ns(const struct plan *plan, const struct timing *timings, struct turn turn,
                       int move);

/* When the rank made its last move, or with NOBODY, when the last rank did. */
uint64_t plan_end_ns(const struct plan *plan, const struct timing *timings, int rank);

/* All that the rank waited, in its moves and then for the last rank to end. */
uint64_t plan_waited_ns(const struct plan *plan, const struct timing *timings, int rank);
