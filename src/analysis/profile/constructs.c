#include "analysis/profile/constructs.h"

#include "util/files.h"
#include "util/whole.h"

/* The calls of one kind from one site, over all threads. */
struct site_sum {
    uint64_t call, site;
    uint64_t threads, calls, ticks, wait_ticks, work_ticks;
    uint64_t most_work_ticks; /* Of one thread. */
    uint64_t most_calls, least_calls, led_calls;
};

/* Short idling has no known cause either. But workers wait for as long as the thread that forks has
 * worked since its last region. */
static void find_serial_code(struct table *sums)
{
    TABLE_EACH (struct site_sum, idle, sums) {
        const struct site_sum *fork = table_find(sums, (uint64_t[]){CALL_OMP_FORK, idle->site});
        if (idle->call != CALL_OMP_IDLE || !fork || !fork->calls)
            continue;
        const double workers = (double)idle->calls / (double)fork->calls;
        idle->wait_ticks =
            MAX(idle->wait_ticks, whole_up_to(workers * (double)fork->work_ticks, idle->ticks));
    }
}

static struct table sums_of(const struct rank *rank)
{
    struct table sums = TABLE_OF(struct site_sum, 2);
    TABLE_EACH (const struct sync_total, total, &rank->sync_totals) {
        struct site_sum *sum = table_get(&sums, &total->call);
        if (!sum)
            break;
        sum->least_calls = sum->threads++ ? MIN(sum->least_calls, total->calls) : total->calls;
        sum->most_calls = MAX(sum->most_calls, total->calls);
        sum->most_work_ticks = MAX(sum->most_work_ticks, total->work_ticks);
        sum->calls += total->calls;
        sum->led_calls += total->led_calls;
        sum->ticks += total->ticks;
        sum->wait_ticks += MIN(total->wait_ticks, total->ticks);
        sum->work_ticks += total->work_ticks;
    }
    find_serial_code(&sums);
    return sums;
}

/* A short call has no known cause. But where the same threads meet each time, they wait at least
 * as long as they work less than the busiest. */
static uint64_t waiting_ticks(const struct site_sum *sum)
{
    if (!call_is_barrier(sum->call) || sum->least_calls != sum->most_calls)
        return sum->wait_ticks;
    const uint64_t uneven_ticks = sum->threads * sum->most_work_ticks - sum->work_ticks;
    return MAX(sum->wait_ticks, MIN(uneven_ticks, sum->ticks));
}

/* A region's row also has its fork and its closing barrier, and a lock's row its release. */
static struct profile_row row_of_sum(const struct rank *rank, struct symbols *symbols,
                                     const struct site_sum *sum, enum thread_call construct)
{
    struct symbol symbol;
    symbols_find(symbols, rank, sum->site, 0, &symbol);
    struct profile_row row = {.kind = ROW_CONSTRUCTS,
                              .name = thread_call_record(construct)->name,
                              .function = forks_site_name(&rank->forks, sum->site, symbol.function),
                              .file = symbol.file,
                              .line = symbol.line};
    const bool is_own = sum->call == construct;
    const bool leads_up =
        call_is_barrier(sum->call) || sum->call == CALL_OMP_RELEASE || sum->call == CALL_OMP_TASK;
    row.calls = sum->call == CALL_OMP_BARRIER          ? MAX(sum->led_calls, sum->most_calls)
                : is_own || sum->call == CALL_OMP_FORK ? sum->calls
                                                       : 0;
    row.total_ns = rank_ns(rank, sum->ticks - (sum->call == CALL_OMP_IDLE ? sum->wait_ticks : 0));
    row.wait_ns = sum->call == CALL_OMP_IDLE ? 0 : rank_ns(rank, waiting_ticks(sum));
    row.work_ns = leads_up ? rank_ns(rank, sum->work_ticks) : 0;
    return row;
}

static enum thread_call construct_of(const struct table *sums, const struct site_sum *sum)
{
    if (sum->call == CALL_OMP_FORK || sum->call == CALL_OMP_IDLE || sum->call == CALL_OMP_JOIN)
        return CALL_OMP_PARALLEL;
    for (enum thread_call call = CALL_OMP_CRITICAL; call_acquires(call); call++)
        if (sum->call == CALL_OMP_RELEASE && table_find(sums, (uint64_t[]){call, sum->site}))
            return call;
    return (enum thread_call)sum->call;
}

/* The span of a region holds all its other calls, and the last idling belongs to no construct. */
static bool is_loss(const struct site_sum *sum)
{
    return sum->call != CALL_OMP_PARALLEL && (sum->call != CALL_OMP_IDLE || sum->site);
}

void profile_constructs(const struct rank *rank, struct symbols *symbols,
                        struct profile_table *table)
{
    SCOPED(table) sums = sums_of(rank);
    TABLE_EACH (const struct site_sum, sum, &sums)
        if (is_loss(sum))
            profile_table_add(table, row_of_sum(rank, symbols, sum, construct_of(&sums, sum)));
}

const char *construct_label(const char *construct, const char *function, const char *file,
                            int64_t line, struct pool *pool)
{
    return line > 0 ? pool_format(pool, "%s at %s:%jd", construct, path_base(file), line)
                    : pool_format(pool, "%s in %s", construct, function);
}

const char *construct_label_of(const struct rank *rank, struct symbols *symbols,
                               const struct sync_total *call, struct pool *pool)
{
    const struct profile_row row =
        row_of_sum(rank, symbols, &(struct site_sum){call->call, call->site},
                   call->call == CALL_OMP_JOIN ? CALL_OMP_PARALLEL : (enum thread_call)call->call);
    return construct_label(row.name, row.function, row.file, (int64_t)row.line, pool);
}

struct construct_losses construct_losses_of(const struct rank *rank)
{
    uint64_t imbalance_ticks = 0;
    uint64_t sync_ticks = 0;
    SCOPED(table) sums = sums_of(rank);
    TABLE_EACH (const struct site_sum, sum, &sums) {
        if (!is_loss(sum))
            continue;
        const uint64_t wait_ticks = call_acquires(sum->call) ? 0 : waiting_ticks(sum);
        imbalance_ticks += sum->call == CALL_OMP_IDLE ? 0 : wait_ticks;
        sync_ticks += sum->ticks - wait_ticks;
    }
    return (struct construct_losses){rank_ns(rank, imbalance_ticks), rank_ns(rank, sync_ticks)};
}
