#include "analysis/slow_host.h"

#include <string.h>

#include "util/common.h"

#define LEAST_SHARE_OF_BLAME 0.8
#define LEAST_SHARE_OF_RUN 0.05
#define LEAST_FACTOR 1.15

static const char *host_of(const struct summary *summary, uint64_t rank)
{
    const struct rank_row *row = array_at(&summary->ranks, rank);
    return row->host ? row->host : "";
}

static struct slow_host most_blamed_host(const struct summary *summary)
{
    struct tally hosts;
    uint64_t all_ns = 0;
    struct slow_host worst = {0};
    tally_init(&hosts);
    TALLY_EACH (row, &summary->causes, TALLY_BLAME) {
        struct tally_row host = {.name = host_of(summary, row->number), .total_ns = row->total_ns};
        tally_add(&hosts, host);
        const struct tally_row *sum = tally_find(&hosts, host);
        if (sum && sum->total_ns > worst.caused_wait_ns)
            worst = (struct slow_host){host.name, .caused_wait_ns = sum->total_ns};
        all_ns += row->total_ns;
    }
    tally_free(&hosts);
    return (double)worst.caused_wait_ns >= LEAST_SHARE_OF_BLAME * (double)all_ns
               ? worst
               : (struct slow_host){0};
}

struct slow_host find_slow_host(const struct summary *summary)
{
    struct slow_host host = most_blamed_host(summary);
    size_t own_ranks = 0;
    for (size_t rank = 0; host.name && rank < summary->ranks.count; rank++)
        own_ranks += strcmp(host_of(summary, rank), host.name) == 0;
    if (!own_ranks || own_ranks == summary->ranks.count)
        return (struct slow_host){0};

    /* total_ns is a function's time on the host, and self_ns its time elsewhere. */
    struct tally functions;
    tally_init(&functions);
    TALLY_EACH (row, &summary->causes, TALLY_RANK_ACTIVITIES) {
        bool own = strcmp(host_of(summary, row->number), host.name) == 0;
        if (row->name[0] != '[')
            tally_add(&functions, (struct tally_row){.name = row->name,
                                                     .total_ns = own ? row->total_ns : 0,
                                                     .self_ns = own ? 0 : row->total_ns});
    }
    size_t compared = 0;
    TABLE_EACH (const struct tally_row, row, &functions.rows) {
        double here_ns = (double)row->total_ns / (double)own_ranks;
        double elsewhere_ns = (double)row->self_ns / (double)(summary->ranks.count - own_ranks);
        if (elsewhere_ns > LEAST_SHARE_OF_RUN * (double)summary->wall_ns &&
            (!compared++ || here_ns < host.factor * elsewhere_ns))
            host.factor = here_ns / elsewhere_ns;
    }
    tally_free(&functions);
    return compared >= 2 && host.factor >= LEAST_FACTOR ? host : (struct slow_host){0};
}
