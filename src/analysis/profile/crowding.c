#include "analysis/profile/crowding.h"

#include <string.h>

#include "util/common.h"
#include "util/ranges.h"

struct seat {
    const struct rank_row *row;
    struct array cores;
};

static int by_host_and_rank(const void *left, const void *right)
{
    const struct rank_row *a = ((const struct seat *)left)->row;
    const struct rank_row *b = ((const struct seat *)right)->row;
    int order = strcmp(a->host, b->host);
    return order ? order : COMPARE(a->rank, b->rank);
}

/* Ranks whose cores overlap may still get one each, as when all are bound to a package. They must
 * share only where more of them are confined to a set of cores than it has. */
static void find_sharing(const struct seat *seats, size_t count, struct array *sharing)
{
    for (size_t i = 0; i < count; i++) {
        if (i && strcmp(seats[i].row->cores, seats[i - 1].row->cores) == 0)
            continue;
        uint64_t confined = 0;
        for (size_t j = 0; j < count; j++)
            confined += ranges_include(&seats[i].cores, &seats[j].cores);
        for (size_t j = 0; j < count && confined > ranges_count(&seats[i].cores); j++)
            if (ranges_include(&seats[i].cores, &seats[j].cores))
                ranges_add(sharing, (uint32_t)seats[j].row->rank, (uint32_t)seats[j].row->rank);
    }
}

bool threads_are_crowded(const struct rank_row *row)
{
    if (row->contending < 2 || !*row->cpus)
        return false;
    struct array cpus = RANGES_EMPTY;
    ranges_parse(&cpus, row->cpus);
    const bool are_crowded = row->contending > ranges_count(&cpus);
    array_free(&cpus);
    return are_crowded;
}

struct array ranks_sharing_cores(const struct array *ranks)
{
    struct array seats = ARRAY_OF(struct seat);
    ARRAY_EACH (const struct rank_row, row, ranks) {
        struct seat *seat = row->readable && *row->cores
                                ? array_push(&seats, &(struct seat){row, RANGES_EMPTY})
                                : NULL;
        if (seat)
            ranges_parse(&seat->cores, row->cores);
    }

    array_sort(&seats, by_host_and_rank);
    const struct seat *all = seats.items;
    struct array sharing = RANGES_EMPTY;
    for (size_t first = 0, end = 0; first < seats.count; first = end) {
        while (end < seats.count && strcmp(all[end].row->host, all[first].row->host) == 0)
            end++;
        find_sharing(all + first, end - first, &sharing);
    }
    ARRAY_EACH (struct seat, seat, &seats)
        array_free(&seat->cores);
    array_free(&seats);
    return sharing;
}

void warn_of_crowding(const struct array *ranks, struct warnings *warnings)
{
    ARRAY_EACH (const struct rank_row, row, ranks) {
        if (row->unbound)
            warn(warnings, (uint32_t)row->rank,
                 "not bound, so free to move between cores. Try the launcher's --bind-to core.");
        if (threads_are_crowded(row))
            warn(warnings, (uint32_t)row->rank,
                 "its threads share a core. Give each rank more, as with Open MPI's --map-by "
                 "slot:PE=N or Slurm's --cpus-per-task, or run fewer threads.");
    }
    struct array sharing = ranks_sharing_cores(ranks);
    warn_ranks(warnings, &sharing,
               "ranks share a core, so their times include waiting for it. Run fewer ranks on a "
               "node, or check their binding.");
    array_free(&sharing);
}
