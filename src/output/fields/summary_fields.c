/* The rows are in the order of the JSON's keys and the CSV's columns. */
#include "output/fields/summary_fields.h"

/* clang-format off */
#define CALLS(column) FIELD(calls, column, "Calls", AS_COUNT)
#define TOTAL(column) FIELD(total_s, column, "Total (s)", AS_SECONDS)
#define MEAN(column, ...) FIELD(mean_s, column, "Avg (s)", AS_AVERAGE, __VA_ARGS__)
#define WAIT(column) FIELD(wait_s, column, "Wait (s)", AS_SECONDS)
#define SHARE_OF_RUN(member, column) FIELD(member, column, "% of run", AS_SHARE, .only_in_text = true)
#define FILE_AND_LINE KEYED("file", code.file), KEYED("line", code.line)
#define PER_RANK(range_column, rank_column) \
    FIELD(per_rank.min_s, range_column, "Per rank (s)", AS_SPREAD), FIELD(per_rank.mean_s), \
    FIELD(per_rank.max_s), FIELD(per_rank.max_rank, rank_column, "Most on", AS_PLAIN)
#define SITE(title) \
    TYPED("call", FIELD_NAME, site.call, 1, title, AS_SITE), KEYED("function", site.code.function), \
    KEYED("file", site.code.file), KEYED("line", site.code.line)
// NOLINTBEGIN(bugprone-macro-parentheses): offsetof takes none.
#define CALLED_FROM(key, place) \
    KEYED(key "called_from.function", place.called_from.function), \
    KEYED(key "called_from.file", place.called_from.file), \
    KEYED(key "called_from.line", place.called_from.line), KEYED(key "library", place.library)
// NOLINTEND(bugprone-macro-parentheses)
#define ON_PATH(title, style) \
    TYPED("name", FIELD_NAME, code.function, 1, title, style), \
    FIELD(time_s, 3, "Time (s)", AS_SECONDS), FIELD(imbalance_s, 4, "Imbalance (s)", AS_SECONDS)
#define FACTORS(omitted) \
    KEYED("parallel", factors.parallel, 4, "Parallel %", AS_PERCENT), \
    KEYED("load_balance", factors.load_balance, 5, "Load balance %", AS_PERCENT), \
    KEYED("communication", factors.communication, 6, "Communication %", AS_PERCENT), \
    KEYED("serialisation", factors.serialisation, .omit_unknown = (omitted)), \
    KEYED("transfer", factors.transfer, .omit_unknown = (omitted)), \
    KEYED("mpi", factors.mpi), KEYED("threads", factors.threads), \
    KEYED("thread_serial", factors.thread_serial, .omit_unknown = (omitted)), \
    KEYED("thread_balance", factors.thread_balance, .omit_unknown = (omitted)), \
    KEYED("thread_synchronisation", factors.thread_synchronisation, .omit_unknown = (omitted))
#define EFFICIENCY_OF(title) \
    NAME(name, 1, title), FIELD(ranks, 2, "Ranks", AS_COUNT), \
    FIELD(time_s, 3, "Time (s)", AS_SECONDS), FACTORS(true)

#define ROW struct rank_summary
static const struct field rank_fields[] = {
    FIELD(rank, 1, "Rank"),
    FIELD(host, 2, "Host"),
    FIELD(cpus),
    FIELD(wall_s, 8, "Run (s)", AS_SECONDS),
    FIELD(mpi_s, 9, "MPI (s)", AS_SECONDS),
    WAIT(10),
    FIELD(last_call.name), PEER(last_call.peer), PEER(last_call.tag), FIELD(last_call.returned),
    FIELD(cores, 5, "Cores"),
    FIELD(packages, 3, "Package"),
    FIELD(numa_nodes, 4, "NUMA"),
    FIELD(bound), FIELD(program), FIELD(threads),
    CALLS(11),
    FIELD(before_init_s, 6, "Before init (s)", AS_SECONDS),
    FIELD(init_s, 7, "In init (s)", AS_SECONDS),
    FIELD(off_cpu_s), FIELD(polling_s), FIELD(finalize_s), FIELD(since_last_call_s),
    FIELD(peak_memory_bytes), FIELD(paused_s), FIELD(traced_s), FIELD(queued_s),
    FIELD(workers), FIELD(events), FIELD(stolen_s), FIELD(ends_paused),
    FIELD(user_s), FIELD(system_s), FIELD(page_faults), FIELD(major_page_faults),
    FIELD(read_bytes), FIELD(written_bytes),
    FIELD(busy_threads), FIELD(calling_s),
    {0}};

#undef ROW
#define ROW struct call_summary
static const struct field call_fields[] = {
    NAME(name, 1, "MPI call"),
    CALLS(2),
    FIELD(bytes, 8, "Sent", AS_BYTES),
    TOTAL(3), MEAN(4), SHARE_OF_RUN(total_s, 5),
    FIELD(min_s), FIELD(max_s),
    PER_RANK(0, 7),
    WAIT(6), FIELD(wait_error_s),
    {0}};

#undef ROW
#define ROW struct site_summary
static const struct field site_fields[] = {
    SITE("Call site"),
    CALLS(2), TOTAL(3), WAIT(6), MEAN(4, .gives_way = true), SHARE_OF_RUN(total_s, 5),
    FIELD(bytes), FIELD(module), FIELD(offset),
    PER_RANK(7, 8),
    CALLED_FROM("", site), FIELD(wait_error_s),
    {0}};

#undef ROW
#define ROW struct region_summary
static const struct field region_fields[] = {
    NAME(name, 1, "Region"),
    CALLS(2), TOTAL(3),
    FIELD(self_s, 6, "Self (s)", AS_SECONDS),
    MEAN(4), SHARE_OF_RUN(total_s, 5),
    PER_RANK(7, 8),
    {0}};

#undef ROW
#define ROW struct function_summary
static const struct field function_fields[] = {
    TYPED("name", FIELD_NAME, code.function, 1, "Function", AS_FUNCTION),
    FIELD(module),
    FIELD(self_s, 3, "Self (s)", AS_SECONDS),
    TOTAL(4), SHARE_OF_RUN(self_s, 5),
    FIELD(samples), FILE_AND_LINE,
    PER_RANK(6, 7),
    FIELD(library, 2, "Library"),
    FIELD(total_per_rank.min_s), FIELD(total_per_rank.mean_s), FIELD(total_per_rank.max_s),
    FIELD(total_per_rank.max_rank),
    {0}};

const struct field function_by_total_fields[] = {
    TYPED("name", FIELD_NAME, code.function, 1, "Function", AS_FUNCTION),
    FIELD(library, 2, "Library"),
    TOTAL(3), FIELD(self_s, 4, "Self (s)", AS_SECONDS), SHARE_OF_RUN(total_s, 5),
    FIELD(total_per_rank.min_s, 6, "Per rank (s)", AS_SPREAD),
    FIELD(total_per_rank.max_rank, 7, "Most on", AS_PLAIN),
    {0}};

#undef ROW
#define ROW struct library_summary
static const struct field library_fields[] = {
    NAME(name, 1, "Library"),
    FIELD(path, 2, "File"),
    FIELD(is_user),
    FIELD(self_s, 3, "Self (s)", AS_SECONDS),
    TOTAL(4), SHARE_OF_RUN(self_s, 5),
    PER_RANK(0, 6),
    {0}};

#undef ROW
#define ROW struct construct_summary
static const struct field construct_fields[] = {
    TYPED("construct", FIELD_NAME, site.call, 1, "OpenMP construct", AS_SITE),
    KEYED("function", site.code.function), KEYED("file", site.code.file),
    KEYED("line", site.code.line),
    FIELD(count, 2, "Count", AS_COUNT),
    FIELD(work_s, 3, "Work (s)", AS_SECONDS),
    FIELD(total_s, 4, "Lost (s)", AS_SECONDS),
    WAIT(5),
    PER_RANK(0, 6),
    {0}};

#undef ROW
#define ROW struct off_cpu_summary
static const struct field off_cpu_fields[] = {
    FIELD(region, 3, "in region"),
    FIELD(after, 1, "Off the CPU after"),
    FIELD(before, 2, "and before"),
    TOTAL(5),
    PER_RANK(0, 6),
    KEYED("function", code.function, 4, "in function", AS_FUNCTION, .gives_way = true),
    FILE_AND_LINE, FIELD(action), FIELD(target),
    {0}};

#undef ROW
#define ROW struct kernel_summary
static const struct field kernel_fields[] = {
    TYPED("function", FIELD_NAME, code.function, 1, "In the kernel for", AS_FUNCTION),
    FILE_AND_LINE,
    FIELD(action, 2, "Doing"), FIELD(target, 3, "File"),
    TOTAL(4), FIELD(blocked_s, 5, "Blocked (s)", AS_SECONDS),
    PER_RANK(0, 6),
    {0}};

#undef ROW
#define ROW struct unclear_poll_summary
static const struct field unclear_poll_fields[] = {
    SITE("Work or waiting? Polls at"),
    FIELD(between, 2, "Between polls"),
    TOTAL(3),
    PER_RANK(0, 4),
    {0}};

#undef ROW
#define ROW struct size_summary
static const struct field size_fields[] = {
    FIELD(min_bytes), FIELD(max_bytes), FIELD(messages), FIELD(bytes),
    {0}};

#undef ROW
#define ROW struct communicator_summary
static const struct field communicator_fields[] = {
    NAME(name, 1, "Communicator"),
    FIELD(ranks, 2, "Ranks", AS_COUNT),
    FIELD(messages, 3, "Messages", AS_COUNT),
    FIELD(bytes, 4, "Sent", AS_BYTES),
    FIELD(collective_calls, 5, "Collective calls", AS_COUNT),
    FIELD(collective_bytes, 6, "Given", AS_BYTES),
    {0}};

#undef ROW
#define ROW struct window_summary
static const struct field window_fields[] = {
    NAME(name, 1, "Window"),
    FIELD(puts, 2, "Puts", AS_COUNT),
    FIELD(put_bytes, 3, "Put", AS_BYTES),
    FIELD(gets, 4, "Gets", AS_COUNT),
    FIELD(get_bytes, 5, "Got", AS_BYTES),
    FIELD(epochs), FIELD(collective_calls),
    TOTAL(6), SHARE_OF_RUN(total_s, 7),
    PER_RANK(0, 0),
    {0}};

#undef ROW
#define ROW struct file_summary
static const struct field file_fields[] = {
    NAME(name, 1, "File"),
    FIELD(reads),
    FIELD(read_bytes, 2, "Read", AS_BYTES),
    FIELD(writes),
    FIELD(written_bytes, 3, "Written", AS_BYTES),
    TOTAL(4), SHARE_OF_RUN(total_s, 5),
    FIELD(bytes_per_s, 6, "Bandwidth", AS_RATE),
    PER_RANK(0, 0),
    {0}};

#undef ROW
#define ROW struct mark_summary
static const struct field mark_fields[] = {
    NAME(name, 1, "Event"),
    FIELD(count, 2, "Count", AS_COUNT),
    FIELD(ranks, 3, "Ranks", AS_COUNT),
    {0}};

#undef ROW
#define ROW struct value_summary
static const struct field value_fields[] = {
    NAME(name, 1, "Value"),
    FIELD(count, 2, "Count", AS_COUNT),
    FIELD(min, 3, "Min", AS_REAL),
    FIELD(mean, 4, "Mean", AS_REAL),
    FIELD(max, 5, "Max", AS_REAL),
    FIELD(not_finite), FIELD(ranks),
    {0}};

#undef ROW
#define ROW struct phase_summary
static const struct field phase_fields[] = {
    NAME(name, 1, "Phase"),
    FIELD(iterations, 2, "Iterations", AS_COUNT),
    TOTAL(3), MEAN(4),
    FIELD(min_s),
    FIELD(max_s, 5, "Max (s)", AS_AVERAGE),
    FIELD(mpi_s, 6, "MPI (s)", AS_SECONDS),
    WAIT(7),
    PER_RANK(8, 9),
    {0}};

#undef ROW
#define ROW struct phase_activity_summary
static const struct field phase_activity_fields[] = {
    NAME(phase), NAME(kind), NAME(name), FIELD(time_s),
    {0}};

#undef ROW
#define ROW struct flow_summary
static const struct field flow_fields[] = {
    NAME(name, 1, "Flow"),
    FIELD(hand_offs, 2, "Hand-offs", AS_COUNT),
    FIELD(pick_ups, 3, "Pick-ups", AS_COUNT),
    FIELD(linked, 4, "Linked", AS_COUNT),
    FIELD(mean_delay_s, 5, "Avg delay (s)", AS_AVERAGE),
    FIELD(max_delay_s, 6, "Max delay (s)", AS_AVERAGE),
    {0}};

#undef ROW
#define ROW struct counter_summary
static const struct field counter_fields[] = {
    NAME(region, 1, "Counted in"),
    NAME(counter, 2, "Counter"),
    FIELD(count, 3, "Count", AS_COUNT),
    FIELD(self_count, 4, "Self", AS_COUNT),
    FIELD(counted_s),
    FIELD(per_s, 5, "Per second", AS_REAL),
    FIELD(ranks),
    {0}};

#undef ROW
#define ROW struct note_summary
static const struct field note_fields[] = {
    FIELD(time_s, 4, "At (s)", AS_SECONDS),
    FIELD(rank, 3, "Rank", AS_PLAIN),
    NAME(event),
    NAME(name, 1, "Noted"),
    NAME(text, 2, "Text"),
    {0}};

#undef ROW
#define ROW struct estimate_summary
static const struct field estimate_fields[] = {
    FIELD(share), FIELD(slices), FIELD(slice_s), FIELD(period_s), FIELD(long_s),
    FIELD(whole_from_s), FIELD(wait_error_s), FIELD(unmeasured_s), FIELD(thinned), FIELD(has_more),
    {0}};

#undef ROW
#define ROW struct message_summary
static const struct field message_fields[] = {
    FIELD(linked), FIELD(unmatched_sends), FIELD(unmatched_receives), FIELD(ambiguous),
    FIELD(bytes), FIELD(leaving), FIELD(entering), FIELD(half_traced),
    {0}};

#undef ROW
#define ROW struct collective_summary
static const struct field collective_fields[] = {
    FIELD(instances), FIELD(incomplete), FIELD(mismatched), FIELD(half_traced),
    {0}};

#undef ROW
#define ROW struct pair_summary
static const struct field pair_fields[] = {
    FIELD(sender), FIELD(receiver), FIELD(messages), FIELD(bytes),
    {0}};

#undef ROW
#define ROW struct part_efficiency
const struct field part_efficiency_fields[] = {
    EFFICIENCY_OF("Executable"),
    {0}};

static const struct field top_region_fields[] = {
    EFFICIENCY_OF("Top-level region"),
    {0}};

#undef ROW
#define ROW struct efficiency_summary
const struct field efficiency_fields[] = {
    FACTORS(false), LIST(executables, part_efficiency_fields), LIST(regions, top_region_fields),
    {0}};

#undef ROW
#define ROW struct wait_summary
static const struct field wait_fields[] = {
    NAME(kind, 1, "Kind of wait"),
    FIELD(time_s, 2, "Wait (s)", AS_SECONDS),
    SHARE_OF_RUN(time_s, 3),
    {0}};

#undef ROW
#define ROW struct wait_path_summary
static const struct field wait_path_fields[] = {
    SITE("Waiting in"),
    FIELD(callers, 2, "Called from", AS_CALLERS),
    FIELD(waits, 3, "Waits", AS_COUNT),
    WAIT(4),
    CALLED_FROM("", site),
    {0}};

#undef ROW
#define ROW struct worst_wait
static const struct field worst_fields[] = {
    FIELD(rank), FIELD(thread), FIELD(start_s), FIELD(end_s),
    {0}};

#undef ROW
#define ROW struct blame_summary
static const struct field blame_fields[] = {
    TYPED("function", FIELD_NAME, code.function, 1, "Cause of waiting", AS_FUNCTION),
    FIELD(caused_wait_s, 5, "Caused (s)", AS_SECONDS),
    LIST(ranks, rank_list_fields, .column = 4, "Ranks", AS_RANKS),
    FILE_AND_LINE,
    FIELD(region, 3, "Region"),
    FIELD(ranks_caused_wait_s),
    FIELD(waiting_in.call),
    KEYED("waiting_in.file", waiting_in.code.file),
    KEYED("waiting_in.line", waiting_in.code.line),
    OBJECT(worst, worst_fields),
    KEYED("waiting_in.function", waiting_in.code.function),
    FIELD(callers, 2, "Called from", AS_CALLERS),
    CALLED_FROM("waiting_in.", waiting_in),
    LIST(threads, rank_list_fields), FIELD(among_threads_s),
    {0}};

#undef ROW
#define ROW struct blame_path_summary
static const struct field blame_path_fields[] = {
    TYPED("function", FIELD_NAME, code.function, 0), FILE_AND_LINE, FIELD(callers),
    FIELD(caused_wait_s),
    {0}};

#undef ROW
#define ROW struct farm_summary
static const struct field farm_fields[] = {
    FIELD(master), FIELD(thread), FIELD(workers), FIELD(tasks), FIELD(start_s), FIELD(end_s),
    FIELD(time_s), FIELD(serving_s), FIELD(held_up_s), FIELD(tail_s),
    {0}};

#undef ROW
#define ROW struct finding_fix
static const struct field fix_fields[] = {NAME(change), NAME(name), FIELD(factor), {0}};

#undef ROW
#define ROW struct episode
static const struct field episode_fields[] = {FIELD(start_s), FIELD(end_s), {0}};

#undef ROW
#define ROW struct finding
static const struct field finding_fields[] = {
    NAME(text), FIELD(saving_s), FIELD(name), LIST(ranks, rank_list_fields),
    OBJECT(worst, worst_fields), FIELD(kind), FIELD(is_bound), OBJECT(fix, fix_fields),
    OBJECT(when, episode_fields),
    {0}};

#undef ROW
#define ROW struct path_part
static const struct field path_function_fields[] = {
    ON_PATH("On the critical path", AS_FUNCTION), FILE_AND_LINE,
    FIELD(callers, 2, "Called from", AS_CALLERS),
    {0}};

static const struct field path_region_fields[] = {
    ON_PATH("Region on the critical path", AS_TEXT), FIELD(count, 2, "Count", AS_COUNT),
    {0}};

static const struct field path_call_fields[] = {
    ON_PATH("MPI call on the critical path", AS_TEXT),
    {0}};

#undef ROW
#define ROW struct path_rank
static const struct field path_rank_fields[] = {
    FIELD(rank, 1, "Rank on the critical path"),
    FIELD(time_s, 2, "Time (s)", AS_SECONDS),
    {0}};

#undef ROW
#define ROW struct path_summary
static const struct field path_fields[] = {
    FIELD(length_s), LIST(functions, path_function_fields), LIST(regions, path_region_fields),
    LIST(calls, path_call_fields), LIST(ranks, path_rank_fields),
    {0}};

#undef ROW
#define ROW struct utilization_summary
static const struct field utilization_fields[] = {
    FIELD(start_s), FIELD(end_s), NAME(activity), FIELD(time_s),
    {0}};

#undef ROW
#define ROW struct cluster_summary
static const struct field cluster_fields[] = {
    FIELD(representative), LIST(ranks, rank_list_fields), LIST(outliers, rank_list_fields),
    FIELD(size),
    {0}};

#undef ROW
#define ROW struct kept_time
static const struct field pruning_fields[] = {
    FIELD(from_s), FIELD(to_s),
    {0}};

#undef ROW
#define ROW struct selection_summary
const struct field selection_fields[] = {
    NAME(ranks), FIELD(rank_count), FIELD(from_s), FIELD(to_s), FIELD(region), FIELD(time_s),
    LIST(lacks, text_list_fields),
    {0}};

#undef ROW
#define ROW struct run_summary
const struct field summary_fields[] = {
    FIELD(schema),
    NAME(run.program), NAME(run.command), NAME(run.job_id), NAME(run.mpi_library),
    NAME(run.started), FIELD(run.ranks), FIELD(run.startup_s), FIELD(run.wall_s),
    FIELD(run.complete), FIELD(run.missed_calls), FIELD(run.before_init_s), FIELD(run.init_s),
    NAME(run.mode), FIELD(run.linked), FIELD(run.recording_cost),
    OBJECT(run.pruned, pruning_fields, .omit_unknown = true),
    OBJECT(selection, selection_fields, .omit_unknown = true),
    LIST(ranks, rank_fields),
    LIST(calls, call_fields),
    LIST(sites, site_fields),
    LIST(regions, region_fields),
    LIST(functions, function_fields),
    LIST(libraries, library_fields),
    LIST(constructs, construct_fields),
    LIST(off_cpu, off_cpu_fields),
    LIST(kernel, kernel_fields),
    LIST(unclear_polls, unclear_poll_fields),
    LIST(message_sizes, size_fields),
    LIST(communicators, communicator_fields),
    LIST(windows, window_fields),
    LIST(files, file_fields),
    LIST(marks, mark_fields),
    LIST(values, value_fields),
    LIST(phases, phase_fields),
    LIST(flows, flow_fields),
    LIST(counters, counter_fields),
    OBJECT(estimate, estimate_fields),
    OBJECT(messages, message_fields),
    OBJECT(collectives, collective_fields),
    LIST(pairs, pair_fields),
    OBJECT(efficiency, efficiency_fields),
    LIST(waits, wait_fields),
    LIST(blame, blame_fields),
    LIST(findings, finding_fields),
    OBJECT(critical_path, path_fields),
    OBJECT(deadlock, deadlock_fields),
    LIST(wait_paths, wait_path_fields),
    LIST(blame_paths, blame_path_fields),
    LIST(utilization, utilization_fields),
    LIST(clusters, cluster_fields),
    LIST(farms, farm_fields),
    LIST(notes, note_fields),
    LIST(phase_activities, phase_activity_fields),
    OBJECT(live, live_fields),
    FIELD(clock.domains), FIELD(clock.max_error_s), FIELD(clock.repaired), FIELD(clock.source),
    LIST(warnings, text_list_fields),
    {0}};
/* clang-format on */
