#include "query/replay/helper_levelling.h"

#include <math.h>

#include "analysis/engine/sorter.h"

#define MIN_HELPERS_SHARE 0.05 /* Of the work. */

struct crew {
    uint64_t order; /* Of its beginning. */
    int64_t until_ns;
    struct pool_of_work work;
};

struct thread_work {
    uint64_t location, crew;
    double ns;
};

struct rank_work {
    size_t first_crew, crews;
    double levelled_ns;
};

static bool is_plain(const struct analysed_location *location)
{
    return !location_is_main(location) && location->count &&
           (location->role == ROLE_HELPER || (location->role == ROLE_MPI && !location->in_team));
}

static const struct rank_work *work_of(const struct helper_levelling *plan,
                                       const struct analysed_location *location)
{
    return array_at(&plan->ranks, location->rank - plan->shares->trace->first_rank);
}

static size_t crew_of(const struct helper_levelling *plan, const struct interval *interval)
{
    const struct rank_work *rank = work_of(plan, interval->location);
    struct array crews = plan->crews;
    crews.items = array_at(&plan->crews, rank->first_crew);
    crews.count = rank->crews;
    return rank->first_crew + array_count_up_to(&crews, order_of_ns(interval->enter_ns)) - 1;
}

static int by_beginning(const void *left, const void *right)
{
    return compare_words(left, right, 1);
}

/* The first crew is the first thread's alone, until another thread begins. */
static bool find_crews(struct helper_levelling *plan, const struct analysed_rank *entry)
{
    struct analysed *trace = plan->shares->trace;
    SCOPED(array) lives = ARRAY_OF(struct crew);
    for (uint64_t i = 0; i < entry->locations; i++) {
        const struct analysed_location *location =
            array_at(&trace->locations, entry->first_location + i);
        if (is_plain(location))
            array_push(&lives,
                       &(struct crew){
                           order_of_ns(analysed_node(trace, location->first).enter_ns),
                           analysed_node(trace, location->first + location->count - 1).exit_ns});
    }
    array_sort(&lives, by_beginning);
    const size_t first = plan->crews.count;
    struct crew *crew = array_push(&plan->crews, &(struct crew){0, INT64_MIN});
    ARRAY_EACH (const struct crew, life, &lives) {
        if (crew && life->order > order_of_ns(crew->until_ns))
            crew = array_push(&plan->crews, life);
        else if (crew)
            crew->until_ns = MAX(crew->until_ns, life->until_ns);
    }
    return crew && array_push(&plan->ranks, &(struct rank_work){first, plan->crews.count - first});
}

/* Returns the location's work. */
static double add_location(struct helper_levelling *plan, const struct analysed_location *location)
{
    struct intervals intervals = shares_intervals(plan->shares, location);
    const struct interval *interval = &intervals.current;
    double all_ns = 0;
    while (intervals_next(&intervals)) {
        const double ns = shares_named_ns(plan->shares, interval);
        struct thread_work *work =
            ns > 0
                ? table_get(&plan->threads, (uint64_t[]){location->first, crew_of(plan, interval)})
                : NULL;
        if (work)
            work->ns += ns;
        all_ns += ns;
    }
    return round(all_ns);
}

static double crew_level_ns(const struct helper_levelling *plan, const struct crew *crew)
{
    return pool_level_ns(&crew->work, plan->level, crew->work.sharers);
}

static void level_ranks(struct helper_levelling *plan)
{
    struct pool_of_work all = {0};
    TABLE_EACH (const struct thread_work, work, &plan->threads)
        pool_add(&((struct crew *)array_at(&plan->crews, work->crew))->work, work->ns);
    ARRAY_EACH (struct rank_work, rank, &plan->ranks) {
        for (size_t i = 0; i < rank->crews; i++)
            rank->levelled_ns += crew_level_ns(plan, array_at(&plan->crews, rank->first_crew + i));
        pool_add(&all, rank->levelled_ns);
    }
    exchange_add_up(plan->shares->worker->exchange, &all, 1, sizeof all, pools_add);
    const uint64_t sharers = count_sharing_ranks(plan->shares);
    plan->rank_target_ns = pool_level_ns(&all, plan->level, MAX(sharers, all.sharers));
}

bool helper_levelling_open(struct helper_levelling *plan, struct shares *shares, enum level level)
{
    const struct analysed *trace = shares->trace;
    *plan = (struct helper_levelling){shares, level, TABLE_OF(struct thread_work, 2),
                                      ARRAY_OF(struct crew), ARRAY_OF(struct rank_work)};
    struct exchange *exchange = shares->worker->exchange;
    bool has_failed = false;
    ARRAY_EACH (const struct analysed_rank, entry, &trace->ranks)
        has_failed |= !find_crews(plan, entry);
    double helpers_ns = 0;
    double mains_ns = 0;
    ARRAY_EACH (const struct analysed_location, location, &trace->locations)
        helpers_ns += !has_failed && is_plain(location) ? add_location(plan, location) : 0;
    if (exchange_max(exchange, has_failed) || !exchange_max(exchange, helpers_ns > 0))
        return false;
    ARRAY_EACH (const struct analysed_location, location, &trace->locations)
        mains_ns += location_is_main(location) ? add_location(plan, location) : 0;
    level_ranks(plan);
    double sums[] = {helpers_ns, mains_ns};
    exchange_add_numbers(exchange, sums, COUNT_OF(sums));
    return exchange_max(exchange, sums[0] > MIN_HELPERS_SHARE * (sums[0] + sums[1]));
}

void helper_levelling_close(struct helper_levelling *plan)
{
    table_free(&plan->threads);
    array_free(&plan->crews);
    array_free(&plan->ranks);
}

double helper_levelling_change_ns(const struct helper_levelling *plan,
                                  const struct interval *interval, double named_ns)
{
    const struct analysed_location *location = interval->location;
    const struct rank_work *rank = work_of(plan, location);
    if (rank->levelled_ns <= 0 && shares_work(location))
        return plan->rank_target_ns * (double)(interval->exit_ns - interval->from_ns) /
               (double)MAX(location->end_ns - location->start_ns, 1);
    const size_t crew = crew_of(plan, interval);
    const struct thread_work *work =
        table_find(&plan->threads, (uint64_t[]){location->first, crew});
    if (!work || rank->levelled_ns <= 0)
        return 0;
    const double level_ns = crew_level_ns(plan, array_at(&plan->crews, crew));
    return named_ns * (level_ns / work->ns * plan->rank_target_ns / rank->levelled_ns - 1);
}
