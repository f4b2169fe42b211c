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
        RANK_TIMES_EACH (time, &facts->causes, row) {
            const struct slow_host place = place_of(facts, time->rank, by_socket);
            struct profile_row names = {
                .name = place.name, .module = place.socket, .total_ns = time->ns};
            profile_table_add(&places, names);
            const struct profile_row *sum = profile_table_find(&places, names);
            if (sum && sum->total_ns > worst.caused_wait_ns)
                worst =
                    (struct slow_host){place.name, place.socket, .caused_wait_ns = sum->total_ns};
        }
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

    size_t compared = 0;
    PROFILE_ROWS_EACH (row, &facts->causes, ROW_RANK_ACTIVITIES) {
        if (row->name[0] == '[')
            continue;
        uint64_t own_ns = 0;
        RANK_TIMES_EACH (time, &facts->causes, row)
            own_ns += is_on(facts, time->rank, &host) ? time->ns : 0;
        double here_ns = (double)own_ns / (double)own_ranks;
        double elsewhere_ns =
            (double)(row->total_ns - own_ns) / (double)(facts->ranks.count - own_ranks);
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
