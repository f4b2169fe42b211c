/* handovers_join: pairs up the parties that have one kind, subject and id. */

#include <string.h>

#include "analysis/match/handovers.h"
#include "analysis/match/operations.h"

#define MAX_OPEN 65536 /* Under one id. */
#define KEPT_COMEBACKS 16
#define MIN_BULK_ABSENCE_PER_LAG 8
#define UNKNOWN_CLOCK_ERROR_NS NS_PER_MS

struct open_giver {
    struct party party;
    bool taken;
};

/* Places in the array of givers, oldest first: those of one rank, or of all. */
struct line {
    uint64_t rank;
    struct array places;
    size_t first, waiting;
};

/* The latest unlocks of one target. */
struct target {
    int64_t rank;
    struct party any, exclusive;
};

struct joining {
    const struct timeline *timeline;
    const struct handover_visitor *visitor;
    struct party latest; /* The giver that the id names, the latest write or exclusive unlock. */
    struct party comebacks[KEPT_COMEBACKS];
    uint64_t comeback_count;
    struct table targets;
    struct array givers;
    struct line all;
    struct table by_rank;
    struct array early_takers; /* By their clocks, they came before any giver. */
};

static void tell(const struct joining *work, const struct party *giver, const struct party *taker,
                 bool ambiguous)
{
    work->visitor->visit(work->visitor->context, &(struct handover){giver, taker, ambiguous});
}

static void join_by_id(struct joining *work, const struct party *party)
{
    if (!party->takes)
        work->latest = *party;
    else if (work->latest.exit_ticks)
        tell(work, &work->latest, party, false);
}

static struct party unlock_of(const struct joining *work, int64_t rank, bool exclusive_only)
{
    const struct target *target = table_find(&work->targets, &rank);
    if (!target)
        return (struct party){0};
    return exclusive_only ? target->exclusive : target->any;
}

/* A call that did not ask for the lock can only have waited for one that was held when it began. */
static void join_by_lock(struct joining *work, const struct party *party)
{
    const bool exclusive = party->flags & PARTY_EXCLUSIVE;
    if (!party->takes) {
        struct target *target = table_get(&work->targets, &party->target);
        if (target)
            target->any = *party;
        if (target && exclusive)
            work->latest = target->exclusive = *party;
        return;
    }
    struct party unlock =
        party->target == PEER_ANY ? work->latest : unlock_of(work, party->target, !exclusive);
    if (exclusive && unlock_of(work, PEER_ANY, false).order > unlock.order)
        unlock = unlock_of(work, PEER_ANY, false);
    const int64_t enter_ns = timeline_ns(work->timeline, party->rank, party->enter_ticks);
    if (unlock.order > order_of_ns(enter_ns) && unlock.rank != party->rank &&
        (party->flags & PARTY_LOCKING ||
         timeline_ns(work->timeline, unlock.rank, unlock.since_ticks) <= enter_ns))
        tell(work, &unlock, party, false);
}

static int64_t party_ns(const struct joining *work, const struct party *party, uint64_t ticks)
{
    return timeline_ns(work->timeline, party->rank, ticks);
}

/* Where the hardware moves the data, the target may come back to MPI during an access by chance. So
 * the access must end soon after, against how long the target was away; a large one, very soon. */
static void join_by_progress(struct joining *work, const struct party *party)
{
    if (!party->takes) {
        work->comebacks[work->comeback_count++ % KEPT_COMEBACKS] = *party;
        return;
    }
    for (uint64_t back = 1; back <= MIN(work->comeback_count, KEPT_COMEBACKS); back++) {
        const struct party *target =
            &work->comebacks[(work->comeback_count - back) % KEPT_COMEBACKS];
        const int64_t back_ns = party_ns(work, target, target->enter_ticks);
        const int64_t away_ns = back_ns - MAX(party_ns(work, target, target->since_ticks),
                                              party_ns(work, party, party->enter_ticks));
        if (away_ns < (int64_t)MIN_ABSENCE_NS || target->rank == party->rank)
            continue;
        if (away_ns / (party->flags & PARTY_BULK ? MIN_BULK_ABSENCE_PER_LAG : 1) >=
            party_ns(work, party, party->exit_ticks) - back_ns) {
            tell(work, target, party, false);
            return;
        }
    }
}

static void join_by_flag(struct joining *work, const struct party *party)
{
    if (!party->takes)
        work->latest = *party;
    else if (work->latest.order > order_of_ns(party_ns(work, party, party->since_ticks)) &&
             work->latest.rank != party->rank)
        tell(work, &work->latest, party, false);
}

static void line_up(struct joining *work, const struct party *giver)
{
    struct line *lines[] = {&work->all, table_get(&work->by_rank, &giver->rank)};
    const size_t place = work->givers.count;
    if (!lines[1] || !array_push(&work->givers, &(struct open_giver){*giver}))
        return;
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        lines[i]->places.item_size = sizeof place;
        lines[i]->waiting += array_push(&lines[i]->places, &place) != NULL;
    }
}

/* Starts the lines afresh, with no more than the newest `most` of the givers that still wait. */
static void tidy_lines(struct joining *work, size_t most)
{
    struct array givers = work->givers;
    size_t waiting = work->all.waiting;
    TABLE_EACH (struct line, line, &work->by_rank)
        array_free(&line->places);
    table_free(&work->by_rank);
    work->all.places.count = work->all.first = work->all.waiting = 0;
    work->givers = ARRAY_OF(struct open_giver);
    ARRAY_EACH (const struct open_giver, giver, &givers) {
        if (giver->taken)
            continue;
        if (waiting-- > most)
            tell(work, &giver->party, NULL, false);
        else
            line_up(work, &giver->party);
    }
    array_free(&givers);
}

/* Flows are taken in the order they came. Pairs nest. */
static struct open_giver *next_in(const struct joining *work, struct line *line, bool newest)
{
    while (line->first < line->places.count) {
        const size_t *place =
            array_at(&line->places, newest ? --line->places.count : line->first++);
        struct open_giver *giver = array_at(&work->givers, *place);
        if (!giver->taken)
            return giver;
    }
    return NULL;
}

/* Gives up on the early takers that the error of the clocks cannot explain by `order`. */
static void expire_takers(struct joining *work, uint64_t order)
{
    const int64_t error_ns = work->timeline->max_error_ns;
    const uint64_t slack =
        (uint64_t)(error_ns == ERROR_UNKNOWN ? UNKNOWN_CLOCK_ERROR_NS : error_ns);
    struct party *takers = work->early_takers.items;
    size_t kept = 0;
    ARRAY_EACH (const struct party, taker, &work->early_takers) {
        if (order - taker->order > slack)
            tell(work, NULL, taker, false);
        else
            takers[kept++] = *taker;
    }
    work->early_takers.count = kept;
}

/* A taker gets a giver of its own rank if one waits, since ranks often number their work alike. */
static void join_by_time(struct joining *work, const struct party *party)
{
    expire_takers(work, party->order);
    const struct party *early = array_last(&work->early_takers);
    if (!party->takes && early &&
        timeline_domain(work->timeline, early->rank) !=
            timeline_domain(work->timeline, party->rank)) {
        tell(work, party, early, work->early_takers.count-- > 1);
        return;
    }
    if (!party->takes) {
        if (work->givers.count == 2 * (size_t)MAX_OPEN)
            tidy_lines(work, MAX_OPEN);
        line_up(work, party);
        return;
    }
    struct line *own = table_find(&work->by_rank, &party->rank);
    struct line *line = own && own->waiting ? own : &work->all;
    struct open_giver *giver = next_in(work, line, party->kind == HANDOVER_PAIR);
    if (!giver) {
        array_push(&work->early_takers, party);
        return;
    }
    tell(work, &giver->party, party, line->waiting > 1);
    giver->taken = true;
    work->all.waiting--;
    ((struct line *)table_find(&work->by_rank, &giver->party.rank))->waiting--;
}

static void end_id(struct joining *work)
{
    work->latest = (struct party){0};
    work->comeback_count = 0;
    table_free(&work->targets);
    tidy_lines(work, 0);
    expire_takers(work, UINT64_MAX);
}

void handovers_join(const struct timeline *timeline, struct sorter *parties,
                    const struct handover_visitor *visitor)
{
    struct joining work = {timeline,
                           visitor,
                           .targets = TABLE_OF(struct target, 1),
                           .givers = ARRAY_OF(struct open_giver),
                           .by_rank = TABLE_OF(struct line, 1),
                           .early_takers = ARRAY_OF(struct party)};
    uint64_t id[3] = {0};
    for (const struct party *party; (party = sorter_next(parties));) {
        if (compare_words(id, &party->kind, COUNT_OF(id)))
            end_id(&work);
        memcpy(id, party, sizeof id);
        if (party->kind < HANDOVER_LOCK)
            join_by_id(&work, party);
        else if (party->kind == HANDOVER_LOCK)
            join_by_lock(&work, party);
        else if (party->kind == HANDOVER_PROGRESS)
            join_by_progress(&work, party);
        else if (party->kind == HANDOVER_FLAG)
            join_by_flag(&work, party);
        else
            join_by_time(&work, party);
    }
    end_id(&work);
    array_free(&work.all.places);
    array_free(&work.early_takers);
    sorter_close(parties);
}
