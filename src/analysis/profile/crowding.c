#include "analysis/profile/crowding.h"

#include <inttypes.h>
#include <string.h>

#include "util/common.h"
#include "util/ranges.h"

/* A rank, and the cores or CPUs that it may use. */
struct seat {
    const struct rank_row *row;
    const char *list;
    struct array places;
};

struct search {
    bool counts_threads;
    struct array crowded;
    struct crowd worst;
};

static int by_host_and_rank(const void *left, const void *right)
{
    const struct rank_row *a = ((const struct seat *)left)->row;
    const struct rank_row *b = ((const struct seat *)right)->row;
    int order = strcmp(a->host, b->host);
    return order ? order : COMPARE(a->rank, b->rank);
}

/* Plain threads may well take turns, so only those count that were seen to wait for a core. */
static uint64_t threads_at_once(const struct rank_row *row)
{
    return MAX(MAX(row->contention.threads, row->team_size), 1);
}

/* Ranks whose cores overlap may still get one each, as when all are bound to a package. They must
 * share only where more of them are confined to a set of cores than it has. */
static void search_host(const struct seat *seats, size_t count, struct search *search)
{
    for (size_t i = 0; i < count; i++) {
        if (i && strcmp(seats[i].list, seats[i - 1].list) == 0)
            continue;
        struct crowd crowd = {seats[i].row, .cpus = ranges_count(&seats[i].places)};
        uint64_t contending = 0;
        for (size_t j = 0; j < count; j++) {
            if (!ranges_include(&seats[i].places, &seats[j].places))
                continue;
            crowd.ranks++;
            crowd.threads += threads_at_once(seats[j].row);
            contending += seats[j].row->contention.threads;
        }
        if (search->counts_threads ? crowd.threads <= MAX(crowd.cpus, crowd.ranks) || contending < 2
                                   : crowd.ranks <= crowd.cpus)
            continue;
        if (!search->worst.row ||
            crowd.threads * search->worst.cpus > search->worst.threads * crowd.cpus)
            search->worst = crowd;
        for (size_t j = 0; j < count; j++)
            if (ranges_include(&seats[i].places, &seats[j].places))
                ranges_add(&search->crowded, (uint32_t)seats[j].row->rank,
                           (uint32_t)seats[j].row->rank);
    }
}

/* Threads are content with a hardware thread each. */
static struct search search_hosts(const struct array *ranks, bool counts_threads)
{
    struct array seats = ARRAY_OF(struct seat);
    ARRAY_EACH (const struct rank_row, row, ranks) {
        const char *list = counts_threads ? row->cpus : row->cores;
        struct seat *seat = row->readable && list && *list
                                ? array_push(&seats, &(struct seat){row, list, RANGES_EMPTY})
                                : NULL;
        if (seat)
            ranges_parse(&seat->places, list);
    }

    array_sort(&seats, by_host_and_rank);
    const struct seat *all = seats.items;
    struct search search = {counts_threads, RANGES_EMPTY};
    for (size_t first = 0, end = 0; first < seats.count; first = end) {
        while (end < seats.count && strcmp(all[end].row->host, all[first].row->host) == 0)
            end++;
        search_host(all + first, end - first, &search);
    }
    ARRAY_EACH (struct seat, seat, &seats)
        array_free(&seat->places);
    array_free(&seats);
    return search;
}

struct array ranks_sharing_cores(const struct array *ranks)
{
    return search_hosts(ranks, false).crowded;
}

struct array ranks_with_crowded_threads(const struct array *ranks, struct crowd *worst)
{
    const struct search search = search_hosts(ranks, true);
    *worst = search.worst;
    return search.crowded;
}

/* Any MPI may have been started by srun. */
static void put_binding(uint64_t cores, const char *mpi_library, struct buffer *text)
{
    if (strstr(mpi_library, "Open MPI"))
        buffer_format(text, "mpirun's --map-by slot:PE=%" PRIu64 " or ", cores);
    else if (strstr(mpi_library, "MPICH") && !strstr(mpi_library, "CRAY"))
        buffer_format(text, "mpiexec's -bind-to core:%" PRIu64 " or ", cores);
    buffer_format(text, "srun's --cpus-per-task=%" PRIu64 " --cpu-bind=cores", cores);
}

/* Ranks that are not bound have all the cores that there are. */
void put_crowd_remedy(const struct crowd *crowd, const char *mpi_library, struct buffer *text)
{
    const uint64_t wanted = (crowd->threads + crowd->ranks - 1) / crowd->ranks;
    const uint64_t fitting = crowd->cpus / crowd->ranks;
    if (!fitting) {
        buffer_format(text, "running fewer ranks and threads on a node");
        return;
    }
    if (!crowd->row->unbound) {
        buffer_format(text, "giving each rank %" PRIu64 " cores (", wanted);
        put_binding(wanted, mpi_library, text);
        buffer_format(text, "), or ");
    }
    buffer_format(text, "running %" PRIu64 " thread%s in each rank", fitting,
                  fitting == 1 ? "" : "s");
    if (crowd->row->team_size > 1)
        buffer_format(text, " (OMP_NUM_THREADS=%" PRIu64 ")", fitting);
}

static uint64_t count_listed(const char *list)
{
    SCOPED(array) set = RANGES_EMPTY;
    ranges_parse(&set, list);
    return ranges_count(&set);
}

/* One option binds all ranks, so it must fit the one with the most threads. A rank whose threads
 * need all the cores gains nothing by it. */
static void warn_of_unbound(const struct array *ranks, const struct array *crowded,
                            const char *mpi_library, struct warnings *warnings)
{
    uint64_t threads = 1;
    ARRAY_EACH (const struct rank_row, row, ranks)
        threads = MAX(threads, MAX(row->threading.busy_threads, threads_at_once(row)));
    SCOPED(buffer) advice = {0};
    if (threads == 1) {
        buffer_format(&advice, "Try the launcher's --bind-to core");
    } else {
        buffer_format(&advice, "Bind each rank to %" PRIu64 " cores, one for each thread, with ",
                      threads);
        put_binding(threads, mpi_library, &advice);
    }
    ARRAY_EACH (const struct rank_row, row, ranks)
        if (row->unbound && !ranges_have(crowded, row->rank) &&
            (threads == 1 || threads < count_listed(row->cores)))
            warn(warnings, (uint32_t)row->rank, "not bound, so free to move between cores. %s.",
                 buffer_text(&advice));
}

void warn_of_crowding(const struct array *ranks, const char *mpi_library, struct warnings *warnings)
{
    struct crowd worst;
    SCOPED(array) crowded = ranks_with_crowded_threads(ranks, &worst);
    SCOPED(array) sharing = ranks_sharing_cores(ranks);
    if (*mpi_library || ranks->count > 1) /* A serial run has no launcher. */
        warn_of_unbound(ranks, &crowded, mpi_library, warnings);
    if (crowded.count) {
        SCOPED(buffer) text = {0};
        buffer_format(&text, "threads share a core. Try ");
        put_crowd_remedy(&worst, mpi_library, &text);
        buffer_format(&text, ".");
        warn_ranks(warnings, &crowded, buffer_text(&text));
    }
    warn_ranks(warnings, &sharing,
               "ranks share a core, so their times include waiting for it. Run fewer ranks on a "
               "node, or check their binding.");
}
