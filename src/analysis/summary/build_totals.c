/* The lists of the summary that come from the totals: a row for each of the profile table's. */
#include "analysis/summary/build.h"
#include "analysis/summary/callers.h"

struct source {
    const struct run_facts *facts;
    struct arena *arena;
    uint64_t readable_ranks;
};

static double mean_s(const struct profile_row *row)
{
    return row->calls ? SECONDS((double)row->total_ns / (double)row->calls) : NO_NUMBER;
}

static struct spread spread_of(const struct source *source, const struct profile_row *row)
{
    const uint64_t ranks = source->readable_ranks;
    return (struct spread){SECONDS(row->ranks < ranks ? 0 : row->rank_min_ns),
                           SECONDS((double)profile_row_ns(row) / (double)ranks),
                           SECONDS(row->rank_max_ns), (int64_t)row->max_rank};
}

static struct spread spread_of_total(const struct source *source, const struct profile_row *row)
{
    const uint64_t ranks = source->readable_ranks;
    return (struct spread){SECONDS(row->ranks < ranks ? 0 : row->total_min_ns),
                           SECONDS((double)row->total_ns / (double)ranks),
                           SECONDS(row->total_max_ns), (int64_t)row->total_max_rank};
}

static struct size_summary size_of(const struct profile_row *row)
{
    const int64_t least = row->size_bits ? INT64_C(1) << (MIN(row->size_bits, 62) - 1) : 0;
    return (struct size_summary){least, least ? 2 * least - 1 : 0, (int64_t)row->calls,
                                 (int64_t)row->bytes};
}

static struct flow_summary flow_of(const struct source *source, const struct profile_row *row)
{
    const struct profile_row *delays = profile_table_find(
        &source->facts->totals, (struct profile_row){.kind = ROW_FLOW_DELAYS, .name = row->name});
    return (struct flow_summary){
        arena_text(source->arena, row->name),
        (int64_t)row->calls,
        (int64_t)row->pick_ups,
        .linked = count_if(source->facts->has_handovers, delays ? delays->calls : 0),
        .mean_delay_s = delays ? mean_s(delays) : NO_NUMBER,
        .max_delay_s = delays ? SECONDS(delays->max_ns) : NO_NUMBER};
}

static double per_second(uint64_t count, uint64_t ns)
{
    return ns ? (double)count * NS_PER_S / (double)ns : NO_NUMBER;
}

/* Members that several lists have, from `row`. */
#define TEXT(member) arena_text(arena, row->member)
#define TEXT_OR_NULL(member) arena_text_or_null(arena, row->member)
#define COUNT(member) (int64_t) row->member
#define TOTAL .total_s = SECONDS(row->total_ns), .per_rank = spread_of(&source, row)
#define EXTREMES .min_s = SECONDS(row->min_ns), .max_s = SECONDS(row->max_ns)
#define MEAN_AND_WAIT                                                                              \
    .mean_s = mean_s(row), .wait_s = wait_of_row(facts, row).wait_s,                               \
    .wait_error_s = wait_of_row(facts, row).error_s

/* Fills a list with a value for each `row` of one kind. */
#define FILL(list, kind, ...)                                                                      \
    LIST_OPEN(summary->list);                                                                      \
    PROFILE_ROWS_EACH (row, &facts->totals, kind)                                                  \
    LIST_ADD(arena, summary->list, __VA_ARGS__)

void build_totals(struct run_summary *summary, const struct run_facts *facts, struct arena *arena)
{
    struct source source = {facts, arena};
    SCOPED(table) called_from = called_from_index(&facts->causes);
    ARRAY_EACH (const struct rank_row, row, &facts->ranks)
        source.readable_ranks += row->readable;
    FILL(
        calls, ROW_CALLS,
        {TEXT(name), .calls = COUNT(calls), .bytes = COUNT(bytes), TOTAL, EXTREMES, MEAN_AND_WAIT});
    FILL(sites, ROW_SITES,
         {call_place_of(row, &called_from, arena), .module = TEXT_OR_NULL(module),
          .offset = count_if(!row->line, row->offset), .calls = COUNT(calls), .bytes = COUNT(bytes),
          TOTAL, MEAN_AND_WAIT});
    FILL(regions, ROW_REGIONS,
         {TEXT(name), .calls = COUNT(calls), TOTAL, .self_s = SECONDS(row->self_ns),
          .mean_s = mean_s(row)});
    FILL(functions, ROW_FUNCTIONS,
         {code_place_of(arena, row->name, row->file, row->line), .module = TEXT_OR_NULL(module),
          .library = TEXT_OR_NULL(library), .samples = COUNT(calls),
          .self_s = SECONDS(row->self_ns), TOTAL, .total_per_rank = spread_of_total(&source, row)});
    FILL(libraries, ROW_LIBRARIES,
         {TEXT(name), TEXT_OR_NULL(file), row->is_user != 0, SECONDS(row->self_ns), TOTAL});
    FILL(constructs, ROW_CONSTRUCTS,
         {{TEXT(name), code_place_of(arena, row->function, row->file, row->line)},
          .count = COUNT(calls),
          .wait_s = SECONDS(row->wait_ns),
          .work_s = SECONDS(row->work_ns),
          TOTAL});
    FILL(off_cpu, ROW_OFF_CPU,
         {.region = TEXT_OR_NULL(name),
          .after = TEXT_OR_NULL(after),
          .before = TEXT_OR_NULL(before),
          .code = {TEXT_OR_NULL(function), TEXT_OR_NULL(file), count_if(row->line, row->line)},
          .action = *row->function ? action_name(row->action) : NULL,
          .target = TEXT_OR_NULL(target),
          TOTAL});
    FILL(kernel, ROW_KERNEL,
         {code_place_of(arena, row->function, row->file, row->line),
          .action = action_name(row->action), .target = TEXT_OR_NULL(target),
          .blocked_s = SECONDS(row->blocked_ns), TOTAL});
    FILL(unclear_polls, ROW_UNCLEAR_POLLS,
         {call_place_of(row, &called_from, arena), .between = TEXT_OR_NULL(after), TOTAL});
    FILL(message_sizes, ROW_SIZES, size_of(row));
    FILL(communicators, ROW_COMMUNICATORS,
         {TEXT(name), .ranks = COUNT(ranks), .messages = COUNT(calls), .bytes = COUNT(bytes),
          .collective_calls = COUNT(collectives), .collective_bytes = COUNT(collective_bytes)});
    FILL(windows, ROW_WINDOWS,
         {TEXT(name), .puts = COUNT(calls), .put_bytes = COUNT(bytes), .gets = COUNT(inward),
          .get_bytes = COUNT(inward_bytes), .epochs = COUNT(epochs),
          .collective_calls = COUNT(collectives), TOTAL});
    /* Ranks use a file at the same time, so its bandwidth goes by the one that takes longest. */
    FILL(files, ROW_FILES,
         {TEXT(name), .reads = COUNT(inward), .read_bytes = COUNT(inward_bytes),
          .writes = COUNT(calls), .written_bytes = COUNT(bytes), TOTAL,
          .bytes_per_s = per_second(row->bytes + row->inward_bytes, row->rank_max_ns)});
    FILL(marks, ROW_MARKS, {TEXT(name), .count = COUNT(calls), .ranks = COUNT(ranks)});
    /* A sum that has overflowed is not finite, so its mean is unknown. */
    FILL(values, ROW_VALUES,
         {TEXT(name), .count = COUNT(calls), .not_finite = COUNT(not_finite), .ranks = COUNT(ranks),
          .min = number_if(row->calls, row->least), .max = number_if(row->calls, row->greatest),
          .mean = row->calls ? row->sum / (double)row->calls : NO_NUMBER});
    FILL(phases, ROW_PHASES,
         {TEXT(name), .iterations = COUNT(calls), TOTAL, EXTREMES, .mpi_s = SECONDS(row->mpi_ns),
          .mean_s = mean_s(row),
          .wait_s = number_if(facts->has_causes, wait_of_row(facts, row).wait_s)});
    FILL(flows, ROW_FLOWS, flow_of(&source, row));
    FILL(counters, ROW_COUNTERS,
         {.region = TEXT(name),
          .counter = TEXT(counter),
          .count = COUNT(calls),
          .self_count = COUNT(self_count),
          .ranks = COUNT(ranks),
          .counted_s = SECONDS(row->total_ns),
          .per_s = per_second(row->calls, row->total_ns)});
}
