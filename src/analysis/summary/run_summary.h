/* The summary of a run: all that the report, its JSON and its CSV tables show. docs/report.md says
 * what the members mean, and output/fields/summary_fields.c has a row for each.
 *
 * Any number may be unknown, as values.h describes, since a stored summary may lack it. A struct
 * that starts with `known` is all zero if it was not computed. */
#pragma once

#include <string.h>

#include "analysis/summary/live_summary.h"

#define SUMMARY_SCHEMA 1

/* The time that a pruned copy has kept. An open end is unknown. */
struct kept_time {
    bool known;
    double from_s, to_s;
};

/* The part of a run that some figures are of. */
struct selection_summary {
    bool known;
    const char *ranks, *region;
    int64_t rank_count;
    double from_s, to_s;
    double time_s;   /* Summed over ranks and threads. */
    text_list lacks; /* Sentences on what the run's data cannot say. */
};

struct run_overview {
    const char *program, *command, *job_id, *mpi_library, *started, *mode;
    int64_t ranks;
    double wall_s, startup_s, before_init_s, init_s, recording_cost;
    bool complete, linked;
    enum truth missed_calls;
    struct kept_time pruned;
};

/* Of a rank whose stream cannot be read, only the number is known. */
struct rank_summary {
    int64_t rank;
    const char *program, *host, *cpus, *cores, *packages, *numa_nodes;
    enum truth bound, ends_paused;
    int64_t threads, workers, busy_threads, calls, events, peak_memory_bytes;
    double wall_s, mpi_s, wait_s, polling_s, finalize_s, off_cpu_s, queued_s, paused_s, traced_s;
    double calling_s, stolen_s, before_init_s, init_s, since_last_call_s;
    double user_s, system_s;
    int64_t page_faults, major_page_faults, read_bytes, written_bytes;
    struct {
        const char *name;
        int64_t peer, tag;
        enum truth returned;
    } last_call;
};

/* How a row's time is spread over the ranks. */
struct spread {
    double min_s, mean_s, max_s;
    int64_t max_rank;
};

struct call_summary {
    const char *name;
    int64_t calls, bytes;
    double total_s, mean_s, min_s, max_s, wait_s, wait_error_s;
    struct spread per_rank;
};

struct site_summary {
    struct call_place site;
    const char *module;
    int64_t offset, calls, bytes;
    double total_s, mean_s, wait_s, wait_error_s;
    struct spread per_rank;
};

struct region_summary {
    const char *name;
    int64_t calls;
    double total_s, self_s, mean_s;
    struct spread per_rank;
};

struct function_summary {
    struct code_place code;
    const char *module, *library;
    int64_t samples;
    double self_s, total_s;
    struct spread per_rank, total_per_rank;
};

struct library_summary {
    const char *name, *path;
    bool is_user;
    double self_s, total_s;
    struct spread per_rank;
};

struct off_cpu_summary {
    const char *region, *after, *before;
    struct code_place code; /* These three are unknown for the time that has no stack. */
    const char *action, *target;
    double total_s;
    struct spread per_rank;
};

struct kernel_summary {
    struct code_place code;
    const char *action, *target;
    double total_s, blocked_s;
    struct spread per_rank;
};

/* A loop in which work cannot be told from waiting. */
struct unclear_poll_summary {
    struct call_place site;
    const char *between;
    double total_s;
    struct spread per_rank;
};

/* An OpenMP construct. Its name stands in the place of a call's. */
struct construct_summary {
    struct call_place site;
    int64_t count;
    double total_s, wait_s, work_s;
    struct spread per_rank;
};

struct size_summary {
    int64_t min_bytes, max_bytes, messages, bytes;
};

struct communicator_summary {
    const char *name;
    int64_t ranks, messages, bytes, collective_calls, collective_bytes;
};

struct window_summary {
    const char *name;
    int64_t puts, put_bytes, gets, get_bytes, epochs, collective_calls;
    double total_s;
    struct spread per_rank;
};

struct file_summary {
    const char *name;
    int64_t reads, read_bytes, writes, written_bytes;
    double total_s, bytes_per_s;
    struct spread per_rank;
};

struct mark_summary {
    const char *name;
    int64_t count, ranks;
};

struct value_summary {
    const char *name;
    int64_t count, not_finite, ranks;
    double min, mean, max;
};

struct phase_summary {
    const char *name;
    int64_t iterations;
    double total_s, mean_s, min_s, max_s, mpi_s, wait_s;
    struct spread per_rank;
};

struct phase_activity_summary {
    const char *phase, *kind, *name;
    double time_s;
};

struct flow_summary {
    const char *name;
    int64_t hand_offs, pick_ups, linked;
    double mean_delay_s, max_delay_s;
};

struct counter_summary {
    const char *region, *counter;
    int64_t count, self_count, ranks;
    double counted_s, per_s;
};

struct note_summary {
    const char *event, *name, *text;
    int64_t rank;
    double time_s;
};

struct message_summary {
    bool known;
    int64_t linked, bytes, ambiguous, unmatched_sends, unmatched_receives;
    int64_t leaving, entering, half_traced;
};

struct collective_summary {
    bool known;
    int64_t instances, incomplete, mismatched, half_traced;
};

struct pair_summary {
    int64_t sender, receiver, messages, bytes;
};

struct clock_summary {
    const char *source;
    int64_t domains, repaired;
    double max_error_s;
};

/* The POP efficiencies. Serialisation and transfer take a replay; see query/replay/efficiency.h. */
struct pop_factors {
    double parallel, load_balance, communication, serialisation, transfer;
    double mpi, threads; /* The factors of `parallel`. The last three are those of `threads`. */
    double thread_serial, thread_balance, thread_synchronisation;
};

struct part_efficiency {
    const char *name;
    int64_t ranks;
    double time_s;
    struct pop_factors factors;
};

struct efficiency_summary {
    bool known;
    struct pop_factors factors;
    LIST_OF(struct part_efficiency) executables, regions;
};

/* What waits, blame and the critical path rest on, where that is not every event. */
struct estimate_summary {
    bool known;
    double share, slice_s, period_s, long_s, whole_from_s;
    int64_t slices;
    double wait_error_s, unmeasured_s;
    bool thinned;  /* Some rank left out events to keep within the size cap. */
    bool has_more; /* The run's files hold events that the analysis had no room for. */
};

struct wait_summary {
    const char *kind;
    double time_s;
};

struct wait_path_summary {
    struct call_place site;
    const char *callers;
    int64_t waits;
    double wait_s;
};

struct worst_wait {
    bool known;
    int64_t rank, thread;
    double start_s, end_s;
};

struct blame_summary {
    struct code_place code;
    const char *region;
    rank_list ranks;
    double caused_wait_s, ranks_caused_wait_s;
    rank_list threads;
    double among_threads_s;
    struct call_place waiting_in;
    struct worst_wait worst;
    const char *callers;
    const struct context_group *group; /* Only from blame_of_culprits, in place of `code`. */
};

typedef LIST_OF(struct blame_summary) blame_list;

/* A function's blame under one chain of the user's functions. */
struct blame_path_summary {
    struct code_place code;
    const char *callers;
    double caused_wait_s;
};

typedef LIST_OF(struct blame_path_summary) blame_path_list;

/* A function, a region or an MPI call on the critical path. `code.function` is its name. */
struct path_part {
    struct code_place code;
    int64_t count;
    double time_s, imbalance_s;
    const char *callers;
};

struct path_rank {
    int64_t rank;
    double time_s;
};

typedef LIST_OF(struct path_part) path_part_list;

struct path_summary {
    bool known;
    double length_s;
    path_part_list functions, regions, calls;
    LIST_OF(struct path_rank) ranks;
};

struct utilization_summary {
    const char *activity;
    double start_s, end_s, time_s;
};

struct cluster_summary {
    int64_t representative, size;
    rank_list ranks, outliers;
};

struct farm_summary {
    int64_t master, thread, workers, tasks;
    double start_s, end_s, time_s, serving_s, held_up_s, tail_s;
};

/* The fix that a finding advises, as the option of `mpiprof whatif` that predicts its effect. */
struct finding_fix {
    bool known;
    const char *change, *name;
    double factor; /* Of a speed-up. */
};

/* The part of a run in which a cause acts, if it does not throughout. */
struct episode {
    bool known;
    double start_s, end_s;
};

struct finding {
    const char *text, *kind, *name;
    double saving_s;
    enum truth is_bound; /* Else the saving is that which `whatif` predicts for the fix. */
    struct finding_fix fix;
    rank_list ranks;
    struct worst_wait worst;
    struct episode when;
};

struct run_summary {
    int64_t schema;
    struct run_overview run;
    struct selection_summary selection; /* Known only in query/partial_summary.h. */
    bool has_functions_by_total;        /* They are in that order, and not by their own time. */
    struct clock_summary clock;
    text_list warnings;

    /* From the totals. */
    LIST_OF(struct rank_summary) ranks;
    LIST_OF(struct call_summary) calls;
    LIST_OF(struct site_summary) sites;
    LIST_OF(struct region_summary) regions;
    LIST_OF(struct function_summary) functions;
    LIST_OF(struct library_summary) libraries;
    LIST_OF(struct construct_summary) constructs;
    LIST_OF(struct off_cpu_summary) off_cpu;
    LIST_OF(struct kernel_summary) kernel;
    LIST_OF(struct unclear_poll_summary) unclear_polls;
    LIST_OF(struct size_summary) message_sizes;
    LIST_OF(struct communicator_summary) communicators;
    LIST_OF(struct window_summary) windows;
    LIST_OF(struct file_summary) files;
    LIST_OF(struct mark_summary) marks;
    LIST_OF(struct value_summary) values;
    LIST_OF(struct phase_summary) phases;
    LIST_OF(struct flow_summary) flows;
    LIST_OF(struct counter_summary) counters;
    struct efficiency_summary efficiency;

    /* From the events, as far as the analysis has come. */
    struct estimate_summary estimate;
    struct message_summary messages;
    struct collective_summary collectives;
    LIST_OF(struct pair_summary) pairs;
    LIST_OF(struct note_summary) notes;
    LIST_OF(struct wait_summary) waits;
    LIST_OF(struct wait_path_summary) wait_paths;
    blame_list blame;
    blame_path_list blame_paths;
    struct path_summary critical_path;
    LIST_OF(struct utilization_summary) utilization;
    LIST_OF(struct cluster_summary) clusters;
    LIST_OF(struct phase_activity_summary) phase_activities;
    LIST_OF(struct farm_summary) farms;
    LIST_OF(struct finding) findings;

    /* Of a run that has not finished. */
    struct deadlock_summary deadlock;
    struct live_summary live;
};

/* False for a run that was recorded with MPIPROF_MODE=profile. */
static inline bool summary_has_events(const struct run_summary *summary)
{
    return strcmp(summary->run.mode, "profile") != 0;
}

/* Whether some MPI calls went unrecorded, so that their time passes for computing. */
static inline bool summary_misses_calls(const struct run_summary *summary)
{
    return summary->run.missed_calls == TRUTH_YES;
}
