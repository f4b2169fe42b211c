#include "analysis/profile/slow_host.h"

#include <string.h>

#include "util/common.h"

#define MIN_SHARE_OF_BLAME 0.8
#define MIN_SHARE_OF_RUN 0.05
#define MIN_FACTOR 1.15

/* With `by_socket`, a rank that may run on several sockets belongs to none. */
static struct slow_host place_of(const struct run_facts *facts, uint64_t rank, bool by_socket)
{
    const struct rank_row *row = array_at(&facts->ranks, rank);
    if (!row->readable)
        return (struct slow_host){"", ""};
    return (struct slow_host){row->host,
                              by_socket && !strpbrk(row->packages, ",-") ? row->packages : ""};
}

static bool is_on(const struct run_facts *facts, uint64_t rank, const struct slow_host *host)
{
    const struct slow_host place = place_of(facts, rank, *host->socket);
    return strcmp(place.name, host->name) == 0 && strcmp(place.socket, host->socket) == 0;
}

static struct slow_host max_blamed(const struct run_facts *facts, bool by_socket)
{
    SCOPED(profile_table) places;
    uint64_t all_ns = 0;
    struct slow_host worst = {0};
    profile_table_init(&places);
    PROFILE_ROWS_EACH (row, &facts->causes, ROW_BLAME) {
        const struct slow_host place = place_of(facts, row->rank, by_socket);
        struct profile_row names = {
            .name = place.name, .module = place.socket, .total_ns = row->total_ns};
        profile_table_add(&places, names);
        const struct profile_row *sum = profile_table_find(&places, names);
        if (sum && sum->total_ns > worst.caused_wait_ns)
            worst = (struct slow_host){place.name, place.socket, .caused_wait_ns = sum->total_ns};
        all_ns += row->total_ns;
    }
    return (double)worst.caused_wait_ns >= MIN_SHARE_OF_BLAME * (double)all_ns
               ? worst
               : (struct slow_host){0};
}

static size_t ranks_on(const struct run_facts *facts, const struct slow_host *host)
{
    size_t count = 0;
    for (size_t rank = 0; host->name && rank < facts->ranks.count; rank++)
        count += is_on(facts, rank, host);
    return count;
}

static struct slow_host if_slower(const struct run_facts *facts, struct slow_host host)
{
    const size_t own_ranks = ranks_on(facts, &host);
    if (!own_ranks || own_ranks == facts->ranks.count)
        return (struct slow_host){0};

    /* total_ns is a function's time on the host, and self_ns its time elsewhere. */
    SCOPED(profile_table) functions;
    profile_table_init(&functions);
    PROFILE_ROWS_EACH (row, &facts->causes, ROW_RANK_ACTIVITIES) {
        bool own = is_on(facts, row->rank, &host);
        if (row->name[0] != '[')
            profile_table_add(&functions, (struct profile_row){.name = row->name,
                                                               .total_ns = own ? row->total_ns : 0,
                                                               .self_ns = own ? 0 : row->total_ns});
    }
    size_t compared = 0;
    TABLE_EACH (const struct profile_row, row, &functions.rows) {
        double here_ns = (double)row->total_ns / (double)own_ranks;
        double elsewhere_ns = (double)row->self_ns / (double)(facts->ranks.count - own_ranks);
        if (elsewhere_ns > MIN_SHARE_OF_RUN * (double)facts->wall_ns &&
            (!compared++ || here_ns < host.factor * elsewhere_ns))
            host.factor = here_ns / elsewhere_ns;
    }
    return compared >= 2 && host.factor >= MIN_FACTOR ? host : (struct slow_host){0};
}

struct slow_host find_slow_host(const struct run_facts *facts)
{
    const struct slow_host socket = if_slower(facts, max_blamed(facts, true));
    if (socket.name &&
        ranks_on(facts, &socket) < ranks_on(facts, &(struct slow_host){socket.name, ""}))
        return socket;
    return if_slower(facts, max_blamed(facts, false));
}
