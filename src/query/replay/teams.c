#include "query/replay/teams.h"

/* Of a round's work over its busiest thread's, which then works alone. */
#define MAX_SOLO_SHARE 1.02

/* One thread's part in a round. */
struct part {
    uint64_t first_position;
    double outside_ns, enclosed_ns;
    double named_ns, movable_ns; /* The second is all its time outside critical sections. */
    bool has_construct;
};

static struct round read_round(struct teams *teams, uint64_t barrier)
{
    struct round round;
    pages_read(&teams->rounds, barrier * sizeof round, &round, sizeof round);
    return round;
}

static double ratio(double part, double whole)
{
    return whole > 0 ? MIN(part / whole, 1) : 0;
}

/* Locations come in rising order, so a round's first thread comes first. */
static void end_part(struct teams *teams, const struct interval *interval, const struct part *part)
{
    struct analysed *trace = teams->shares->trace;
    const struct node node = analysed_node(trace, interval->position);
    const struct node_edge *membership = node_edge_of(&node, EDGE_MEMBERSHIP);
    const uint64_t barrier =
        membership ? analysed_position(trace, membership->rank, membership->event) : NOWHERE;
    if (barrier == NOWHERE)
        return;
    struct round round = read_round(teams, barrier);
    const double ns = part->named_ns + round.inherited_share * (part->movable_ns - part->named_ns);
    if (!round.threads)
        round = (struct round){0, barrier, .least_ns = ns,
                               .inherited_share = ratio(part->enclosed_ns, part->outside_ns)};
    round.threads++;
    round.has_construct |= part->has_construct;
    round.sum_ns += ns;
    round.least_ns = MIN(round.least_ns, ns);
    round.most_ns = MAX(round.most_ns, ns);
    pages_write(&teams->rounds, barrier * sizeof round, &round, sizeof round);
    for (uint64_t position = part->first_position; position <= interval->position; position++)
        pages_set_number(&teams->places, position, (int64_t)barrier + 1);
}

/* Returns the share of its folds that the subject encloses. */
static double add_location(struct teams *teams, const struct analysed_location *location)
{
    struct shares *shares = teams->shares;
    struct intervals intervals = shares_intervals(shares, location);
    const struct interval *interval = &intervals.current;
    struct part part = {location->first};
    double folded_ns = 0;
    double enclosed_ns = 0;
    while (intervals_next(&intervals)) {
        if (interval->has_fold || !interval->in_team) {
            folded_ns += (double)interval->team_ns;
            enclosed_ns += MIN(shares_enclosed_ns(shares, interval), (double)interval->team_ns);
            part = (struct part){interval->end};
        } else {
            const double outside_ns = shares_outside_ns(shares, interval);
            part.outside_ns += outside_ns;
            part.enclosed_ns += shares_enclosed_ns(shares, interval);
            part.named_ns += interval->is_holding ? 0 : shares_named_ns(shares, interval);
            part.movable_ns += interval->is_holding ? 0 : outside_ns;
        }
        part.has_construct |= table_find(&shares->construct_calls,
                                         (uint64_t[]){location->rank, interval->subject}) != NULL;
        if (interval->is_barrier) {
            end_part(teams, interval, &part);
            part = (struct part){interval->end};
        }
    }
    return ratio(enclosed_ns, folded_ns);
}

void teams_open(struct teams *teams, struct shares *shares)
{
    struct analysed *trace = shares->trace;
    *teams = (struct teams){shares, .folded_shares = ARRAY_OF(double)};
    ARRAY_EACH (const struct analysed_location, location, &trace->locations) {
        if (!location->in_team || !location->count)
            continue;
        if (!teams->folded_shares.count) {
            pages_open(&teams->places, trace->source.run, 1, trace->error);
            pages_open(&teams->rounds, trace->source.run, 1, trace->error);
        }
        while (teams->folded_shares.count < trace->ranks.count)
            if (!array_push(&teams->folded_shares, NULL))
                return;
        const double share = add_location(teams, location);
        if (location->role != ROLE_TEAM_WORKER)
            *(double *)array_at(&teams->folded_shares, location->rank - trace->first_rank) = share;
    }
}

void teams_close(struct teams *teams)
{
    pages_close(&teams->places);
    pages_close(&teams->rounds);
    array_free(&teams->folded_shares);
}

struct round teams_round(struct teams *teams, const struct interval *interval)
{
    const int64_t place =
        interval->location->in_team && !interval->last && teams->folded_shares.count
            ? pages_number(&teams->places, interval->position)
            : 0;
    const struct round round = place ? read_round(teams, (uint64_t)place - 1) : (struct round){0};
    return teams->shares->subject != SUBJECT_CONSTRUCT || round.has_construct ? round
                                                                              : (struct round){0};
}

double teams_named_ns(struct teams *teams, const struct interval *interval)
{
    const double ns = shares_named_ns(teams->shares, interval);
    const uint64_t rank = interval->location->rank - teams->shares->trace->first_rank;
    if (teams->shares->subject == SUBJECT_CONSTRUCT)
        return teams_round(teams, interval).threads ? ns : 0;
    if (LIKELY(interval->location->role != ROLE_TEAM_WORKER) || rank >= teams->folded_shares.count)
        return ns;
    const double share = interval->has_fold ? *(double *)array_at(&teams->folded_shares, rank)
                                            : teams_round(teams, interval).inherited_share;
    return ns + share * (shares_outside_ns(teams->shares, interval) - ns);
}

/* How much longer the busiest thread would work. Its excess over the mean is none for one thread,
 * and nears a limit with many, as it does where the cost of iterations rises evenly. */
static double busiest_factor(const struct round *round, double size, double threads)
{
    if (round->sum_ns <= MAX_SOLO_SHARE * round->most_ns)
        return 1;
    const double imbalance = round->most_ns * (double)round->threads / round->sum_ns;
    const double then = 1 + (imbalance - 1) * (1 - 1 / threads) / (1 - 1 / size);
    return size / threads * then / imbalance;
}

double teams_resize_ns(struct teams *teams, const struct interval *interval, double threads)
{
    const double size =
        (double)analysed_rank(teams->shares->trace, interval->location->rank)->team_size;
    const struct round round = teams_round(teams, interval);
    if (!interval->team_ns || size < 2 || (interval->is_holding && threads > 1))
        return 0;
    const double factor = round.threads > 1 && !interval->is_holding
                              ? busiest_factor(&round, size, threads)
                              : size / threads;
    return (factor - 1) *
           MIN((double)interval->team_ns, shares_outside_ns(teams->shares, interval));
}
