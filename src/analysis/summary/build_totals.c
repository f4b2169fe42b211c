/* The lists of the summary that come from the totals: a row for each of the profile table's. */
#include "analysis/summary/build.h"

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

static double wait_s(const struct source *source, const struct profile_row *row, bool known)
{
    const struct profile_row *waits = table_find(&source->facts->causes.rows, &row->key);
    return number_if(known, SECONDS(waits ? waits->total_ns : 0));
}

static struct call_summary call_of(const struct source *source, const struct profile_row *row)
{
    return (struct call_summary){
        .name = arena_text(source->arena, row->name),
        .calls = (int64_t)row->calls,
        .bytes = (int64_t)row->bytes,
        .total_s = SECONDS(row->total_ns),
        .mean_s = mean_s(row),
        .min_s = SECONDS(row->min_ns),
        .max_s = SECONDS(row->max_ns),
        .wait_s = wait_s(source, row, source->facts->has_waits),
        .per_rank = spread_of(source, row),
    };
}

static struct site_summary site_of(const struct source *source, const struct profile_row *row)
{
    return (struct site_summary){
        .site = {arena_text(source->arena, row->name),
                 code_place_of(source->arena, row->function, row->file, row->line)},
        .module = arena_text_or_null(source->arena, row->module),
        .offset = count_if(!row->line, row->offset),
        .calls = (int64_t)row->calls,
        .bytes = (int64_t)row->bytes,
        .total_s = SECONDS(row->total_ns),
        .mean_s = mean_s(row),
        .wait_s = wait_s(source, row, source->facts->has_waits),
        .per_rank = spread_of(source, row),
    };
}

static struct region_summary region_of(const struct source *source, const struct profile_row *row)
{
    return (struct region_summary){arena_text(source->arena, row->name),
                                   (int64_t)row->calls,
                                   .total_s = SECONDS(row->total_ns),
                                   .self_s = SECONDS(row->self_ns),
                                   .mean_s = mean_s(row),
                                   .per_rank = spread_of(source, row)};
}

static struct function_summary function_of(const struct source *source,
                                           const struct profile_row *row)
{
    return (struct function_summary){code_place_of(source->arena, row->name, row->file, row->line),
                                     .module = arena_text_or_null(source->arena, row->module),
                                     .samples = (int64_t)row->calls,
                                     .self_s = SECONDS(row->self_ns),
                                     .total_s = SECONDS(row->total_ns),
                                     .per_rank = spread_of(source, row)};
}

static struct off_cpu_summary off_cpu_of(const struct source *source, const struct profile_row *row)
{
    return (struct off_cpu_summary){arena_text_or_null(source->arena, row->name),
                                    arena_text_or_null(source->arena, row->after),
                                    arena_text_or_null(source->arena, row->before),
                                    SECONDS(row->total_ns), spread_of(source, row)};
}

static struct unclear_poll_summary unclear_poll_of(const struct source *source,
                                                   const struct profile_row *row)
{
    return (struct unclear_poll_summary){site_of(source, row).site,
                                         arena_text_or_null(source->arena, row->after),
                                         SECONDS(row->total_ns), spread_of(source, row)};
}

static struct size_summary size_of(const struct profile_row *row)
{
    const int64_t least = row->size_bits ? INT64_C(1) << (MIN(row->size_bits, 62) - 1) : 0;
    return (struct size_summary){least, least ? 2 * least - 1 : 0, (int64_t)row->calls,
                                 (int64_t)row->bytes};
}

static struct communicator_summary communicator_of(const struct source *source,
                                                   const struct profile_row *row)
{
    return (struct communicator_summary){arena_text(source->arena, row->name),
                                         (int64_t)row->ranks,
                                         (int64_t)row->calls,
                                         (int64_t)row->bytes,
                                         (int64_t)row->collectives,
                                         (int64_t)row->collective_bytes};
}

static struct window_summary window_of(const struct source *source, const struct profile_row *row)
{
    return (struct window_summary){
        .name = arena_text(source->arena, row->name),
        .puts = (int64_t)row->calls,
        .put_bytes = (int64_t)row->bytes,
        .gets = (int64_t)row->inward,
        .get_bytes = (int64_t)row->inward_bytes,
        .epochs = (int64_t)row->epochs,
        .collective_calls = (int64_t)row->collectives,
        .total_s = SECONDS(row->total_ns),
        .per_rank = spread_of(source, row),
    };
}

/* Ranks use a file at the same time, so its bandwidth goes by the one that takes longest. */
static struct file_summary file_of(const struct source *source, const struct profile_row *row)
{
    const double bytes = (double)(row->bytes + row->inward_bytes);
    return (struct file_summary){
        .name = arena_text(source->arena, row->name),
        .reads = (int64_t)row->inward,
        .read_bytes = (int64_t)row->inward_bytes,
        .writes = (int64_t)row->calls,
        .written_bytes = (int64_t)row->bytes,
        .total_s = SECONDS(row->total_ns),
        .bytes_per_s = row->rank_max_ns ? bytes / (double)row->rank_max_ns * NS_PER_S : NO_NUMBER,
        .per_rank = spread_of(source, row),
    };
}

static struct mark_summary mark_of(const struct source *source, const struct profile_row *row)
{
    return (struct mark_summary){arena_text(source->arena, row->name), (int64_t)row->calls,
                                 (int64_t)row->ranks};
}

/* A sum that has overflowed is not finite, so its mean is unknown. */
static struct value_summary value_of(const struct source *source, const struct profile_row *row)
{
    return (struct value_summary){arena_text(source->arena, row->name),
                                  (int64_t)row->calls,
                                  (int64_t)row->not_finite,
                                  (int64_t)row->ranks,
                                  .min = number_if(row->calls, row->least),
                                  .mean = row->calls ? row->sum / (double)row->calls : NO_NUMBER,
                                  .max = number_if(row->calls, row->greatest)};
}

static struct phase_summary phase_of(const struct source *source, const struct profile_row *row)
{
    return (struct phase_summary){
        .name = arena_text(source->arena, row->name),
        .iterations = (int64_t)row->calls,
        .total_s = SECONDS(row->total_ns),
        .mean_s = mean_s(row),
        .min_s = SECONDS(row->min_ns),
        .max_s = SECONDS(row->max_ns),
        .mpi_s = SECONDS(row->mpi_ns),
        .wait_s = wait_s(source, row, source->facts->has_causes),
        .per_rank = spread_of(source, row),
    };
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

static struct counter_summary counter_of(const struct source *source, const struct profile_row *row)
{
    return (struct counter_summary){
        arena_text(source->arena, row->name),
        arena_text(source->arena, row->counter),
        (int64_t)row->calls,
        (int64_t)row->self_count,
        (int64_t)row->ranks,
        .counted_s = SECONDS(row->total_ns),
        .per_s = row->total_ns ? (double)row->calls * NS_PER_S / (double)row->total_ns : NO_NUMBER};
}

/* Fills a list with `value` for each `row` of one kind. */
#define FILL(list, kind, value)                                                                    \
    LIST_OPEN(summary->list);                                                                      \
    PROFILE_ROWS_EACH (row, &facts->totals, kind)                                                  \
    LIST_ADD(arena, summary->list, value)

void build_totals(struct run_summary *summary, const struct run_facts *facts, struct arena *arena)
{
    struct source source = {facts, arena};
    ARRAY_EACH (const struct rank_row, row, &facts->ranks)
        source.readable_ranks += row->readable;
    FILL(calls, ROW_CALLS, call_of(&source, row));
    FILL(sites, ROW_SITES, site_of(&source, row));
    FILL(regions, ROW_REGIONS, region_of(&source, row));
    FILL(functions, ROW_FUNCTIONS, function_of(&source, row));
    FILL(off_cpu, ROW_OFF_CPU, off_cpu_of(&source, row));
    FILL(unclear_polls, ROW_UNCLEAR_POLLS, unclear_poll_of(&source, row));
    FILL(message_sizes, ROW_SIZES, size_of(row));
    FILL(communicators, ROW_COMMUNICATORS, communicator_of(&source, row));
    FILL(windows, ROW_WINDOWS, window_of(&source, row));
    FILL(files, ROW_FILES, file_of(&source, row));
    FILL(marks, ROW_MARKS, mark_of(&source, row));
    FILL(values, ROW_VALUES, value_of(&source, row));
    FILL(phases, ROW_PHASES, phase_of(&source, row));
    FILL(flows, ROW_FLOWS, flow_of(&source, row));
    FILL(counters, ROW_COUNTERS, counter_of(&source, row));
}
