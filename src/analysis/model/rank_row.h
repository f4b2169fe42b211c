/* What worker 0 keeps of each rank. */
#pragma once

#include "trace/schema.h"

/* Of a rank that is the master of a farm. */
struct farm_row {
    uint64_t thread, workers;
    uint64_t tasks;                /* Those that were handed out in answer to a request. */
    uint64_t from_ticks, to_ticks; /* When it took the first request and the last. */
    uint64_t rounds_ns;
    uint64_t serving_ns; /* The part of that from taking a request to looking for the next. */
    uint64_t tail_ns;    /* From a worker's last request to the round's end: the mean of them. */
};

/* How a rank's threads use the time in which it is not in MPI. Times are summed over them. What the
 * three leave of that time, they are idle while the rank runs serial code. */
struct threading_row {
    uint64_t busy_threads; /* Those of its OpenMP teams, and others that work at the same time. */
    uint64_t useful_ns, imbalance_ns, sync_ns;
};

/* How a rank's threads wait for cores. */
struct contention_row {
    uint64_t threads;   /* Those that do so a good deal, at one time. */
    uint64_t queued_ns; /* Of all of them. */
    uint64_t lost_ns;   /* That, and their CPU time in MPI and in the calls among threads. */
    uint64_t work_ns;   /* What the rank would take at least, with a core for each. */
};

struct rank_row {
    uint64_t rank;
    uint64_t readable; /* If not, the rest is empty. */
    uint64_t whole;    /* It reached MPI_Finalize, and its stream has no damage. */
    uint64_t traced, traced_to_end, sampled, misses_calls;
    uint64_t clock_domain, start_ticks, end_ticks;
    int64_t started_real_ns;
    uint64_t before_init_ns, init_ns, wall_ns;
    uint64_t mpi_ns, off_cpu_ns;
    uint64_t polling_ns; /* Between polls that followed each other closely. */
    uint64_t useful_ns;  /* Outside MPI, polling and pauses: the mean of its callers. */
    uint64_t callers;    /* The threads that call MPI or have flows, and are no relays. */
    uint64_t workers;    /* Those, and the threads of its OpenMP teams. */
    uint64_t calling_ns; /* The lives of the threads that call MPI, less pauses. */
    uint64_t team_size;  /* The latter. */
    uint64_t traced_ns, paused_ns, pauses;
    uint64_t whole_from_ticks; /* As in its thinning_record. */
    uint64_t recorded_ticks;   /* See rank_recorded_ticks. */
    uint64_t queued_ns;        /* The part of `off_cpu_ns` in which it waited for a core. */
    uint64_t queued_in_mpi_ns; /* The same part of `mpi_ns`. */
    uint64_t stolen_ns;        /* The part of `queued_ns` that a hypervisor took. */
    uint64_t peak_memory_bytes;
    struct usage_record usage;
    uint64_t paging_ns;     /* As profile_kernel returns it. */
    uint64_t cost_ns;       /* What recording added. Zero if that is not known. */
    uint64_t has_handovers; /* Or any annotation that only its events tell of. */
    uint64_t calls, events, threads;
    uint64_t unbound;
    uint64_t has_syncs; /* Events among threads. */
    struct threading_row threading;
    struct contention_row contention;
    struct farm_row farm;
    int64_t last_peer, last_tag;
    uint64_t last_returned, last_call_ns;
    const char *last_call;
    const char *program, *host, *cpus, *cores, *packages, *numa_nodes;
};
