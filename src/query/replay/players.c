#include "query/replay/players.h"

#include "analysis/waits/edges.h"
#include "util/heap.h"

#define CUES_PER_TURN 1024
#define CUES_PER_PLAY (1U << 18)
#define NOT_YET INT64_MIN

/* The collectives with more members are spread over the workers. */
#define MAX_HOSTED_MEMBERS 1024

enum message_kind {
    ASK_LOCATION,
    ASK_INSTANCE,
    TELL_INSTANCE,
    ANSWER,
};

/* One that cannot be answered before this event, or so many members, have come. */
struct question {
    uint64_t needed;
    uint64_t asker, serial;
    int64_t ns; /* To add to the answer. */
};

struct shift {
    uint64_t first_event;
    int64_t ns;
};

struct player {
    uint64_t location;
    uint64_t offset, end; /* In its script. */
    uint64_t next_report;
    uint64_t end_event; /* The shifts of all events before this are known. */
    int64_t shift_ns, passed_shift_ns;
    int64_t now_ns; /* In the run. */
    uint64_t first_shift, shifts, asked_shift;
    struct array questions; /* A heap. */

    /* Of its present call. Times count from its entry in the run. */
    uint64_t serial, unanswered;
    int64_t ready_ns, replayed_ready_ns;
    bool is_leaving, starts;
};

/* A collective that some member has entered, and some member has yet to enter or to leave. */
struct open_instance {
    uint64_t rank, event;   /* Of its first member. */
    uint64_t size, arrived; /* In a scan, so many have come without a gap. */
    int64_t needing;
    int64_t latest_ns, added_ns;
    struct array entries; /* Of a scan, by place. Below `arrived`, the latest up to that place. */
    struct array questions;
};

struct turn {
    uint64_t order, player;
};

/* A damaged trace can have any times. */
static int64_t sum_ns(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

void players_open(struct players *players, struct worker *worker, uint32_t group,
                  struct pages *scripts, size_t locations)
{
    *players = (struct players){worker,
                                group,
                                scripts,
                                TABLE_OF(struct player, 1),
                                ARRAY_OF(struct turn),
                                TABLE_OF(struct open_instance, 2),
                                .outbox = ARRAY_OF(struct message)};
    pages_open(&players->shifts, worker->run, locations, &worker->error);
    spool_open(&players->reports, worker, sizeof(struct shift_report));
}

static void free_instance(struct open_instance *open)
{
    array_free(&open->entries);
    array_free(&open->questions);
}

void players_close(struct players *players)
{
    TABLE_EACH (struct player, player, &players->all)
        array_free(&player->questions);
    TABLE_EACH (struct open_instance, open, &players->instances)
        free_instance(open);
    table_free(&players->all);
    table_free(&players->instances);
    array_free(&players->turns);
    array_free(&players->outbox);
    pages_close(&players->shifts);
    spool_close(&players->reports);
}

/* The earliest goes first, so that few collectives are open at once. */
static void queue(struct players *players, const struct player *player)
{
    const struct turn turn = {
        order_of_ns(player->now_ns),
        (uint64_t)(player - (const struct player *)players->all.entries.items)};
    heap_push(&players->turns, &turn, sizeof turn);
}

void players_add(struct players *players, const struct script *script)
{
    struct player *player = table_get(&players->all, &script->location);
    if (!player)
        return;
    *player = (struct player){script->location,
                              script->offset,
                              script->offset + script->size,
                              script->first_report,
                              script->first_event,
                              .first_shift = players->shift_count,
                              .questions = ARRAY_OF(struct question),
                              .replayed_ready_ns = NOT_YET};
    players->shift_count += script->passes;
    queue(players, player);
}

static void end_call(struct player *player)
{
    const int64_t own_ns = player->starts ? NOT_YET : player->shift_ns;
    player->shift_ns = sum_ns(MAX(player->replayed_ready_ns, own_ns), -player->ready_ns);
    player->replayed_ready_ns = NOT_YET;
    player->is_leaving = false;
    player->unanswered = 0;
    player->serial++;
}

static void take_answer(struct players *players, uint64_t asker, uint64_t serial, int64_t ns)
{
    struct player *player = table_find(&players->all, &asker);
    if (!player || player->serial != serial)
        return;
    player->replayed_ready_ns = MAX(player->replayed_ready_ns, ns);
    if (!--player->unanswered && player->is_leaving) {
        end_call(player);
        queue(players, player);
    }
}

static void answer(struct players *players, const struct question *question, int64_t ns)
{
    const uint32_t worker = players_worker_of(players, location_rank(question->asker));
    ns = sum_ns(ns, question->ns);
    if (worker == players->worker->exchange->worker)
        take_answer(players, question->asker, question->serial, ns);
    else
        array_push(&players->outbox, &(struct message){worker, ANSWER, .asker = question->asker,
                                                       question->serial, ns});
}

static struct shift shift_at(struct players *players, const struct player *player, uint64_t index)
{
    struct shift copy;
    return *(const struct shift *)pages_view(
        &players->shifts, (player->first_shift + index) * sizeof copy, &copy, sizeof copy);
}

/* Questions mostly come in order, so the search spreads out from the latest answer. */
static int64_t shift_of_event(struct players *players, struct player *player, uint64_t event)
{
    uint64_t low = player->asked_shift; /* So many shifts begin at or before the event, */
    uint64_t high = low;                /* and no more than so many. */
    for (uint64_t step = 1; low && shift_at(players, player, low - 1).first_event > event;
         step *= 2) {
        high = low - 1;
        low -= MIN(step, low);
    }
    for (uint64_t step = 1;
         high < player->shifts && shift_at(players, player, high).first_event <= event; step *= 2) {
        low = high + 1;
        high = MIN(high + step, player->shifts);
    }
    while (low < high) {
        const uint64_t middle = low + (high - low) / 2;
        if (shift_at(players, player, middle).first_event <= event)
            low = middle + 1;
        else
            high = middle;
    }
    player->asked_shift = low;
    return low ? shift_at(players, player, low - 1).ns : 0;
}

static bool take_question(struct array *questions, uint64_t most_needed, struct question *question)
{
    if (LIKELY(!questions->count || heap_least(questions) > most_needed))
        return false;
    *question = *(const struct question *)questions->items;
    heap_pop(questions, sizeof *question);
    return true;
}

static void answer_for_events(struct players *players, struct player *player)
{
    for (struct question question; take_question(&player->questions, player->end_event, &question);)
        answer(players, &question, player->passed_shift_ns);
}

static void ask_location(struct players *players, const struct message *message)
{
    struct player *player = table_find(&players->all, &message->to);
    const struct question question = {message->event + 1, message->asker, message->serial,
                                      message->ns};
    if (player && message->event >= player->end_event)
        heap_push(&player->questions, &question, sizeof question);
    else
        answer(players, &question, player ? shift_of_event(players, player, message->event) : 0);
}

static void enter_scan(struct open_instance *open, uint64_t place, int64_t ns)
{
    while (open->entries.count <= place)
        if (!array_push(&open->entries, &(int64_t){NOT_YET}))
            return;
    int64_t *entries = open->entries.items;
    entries[place] = ns;
    for (; open->arrived < open->entries.count && entries[open->arrived] != NOT_YET;
         open->arrived++)
        if (open->arrived)
            entries[open->arrived] = MAX(entries[open->arrived], entries[open->arrived - 1]);
}

static void tell_instance(struct players *players, const struct message *message)
{
    struct open_instance *open = table_get(&players->instances, &message->to);
    if (!open)
        return;
    if (!open->size)
        *open = (struct open_instance){message->to,
                                       message->event,
                                       message->size,
                                       .latest_ns = NOT_YET,
                                       .entries = ARRAY_OF(int64_t),
                                       .questions = ARRAY_OF(struct question)};
    if (message->kind == ASK_INSTANCE) {
        const struct question asked = {message->place, message->asker, message->serial,
                                       message->ns};
        heap_push(&open->questions, &asked, sizeof asked);
    } else if (message->flags & MEMBER_OF_SCAN) {
        enter_scan(open, message->place, message->ns);
    } else {
        open->latest_ns = MAX(open->latest_ns, message->ns);
        open->arrived++;
    }
    open->added_ns = sum_ns(open->added_ns, message->added_ns);
    open->needing += !!(message->flags & MEMBER_NEEDS_OTHERS);
    for (struct question question; take_question(&open->questions, open->arrived, &question);) {
        const int64_t *entry = question.needed - 1 < open->entries.count
                                   ? array_at(&open->entries, question.needed - 1)
                                   : &open->latest_ns;
        answer(players, &question, sum_ns(*entry, open->added_ns));
        open->needing--;
    }
    if (open->arrived >= open->size && open->needing <= 0) {
        free_instance(open);
        table_remove(&players->instances, open);
    }
}

void players_deliver(struct players *players, const struct message *message)
{
    if (UNLIKELY(message->worker != players->worker->exchange->worker))
        array_push(&players->outbox, message);
    else if (message->kind == ANSWER)
        take_answer(players, message->asker, message->serial, message->ns);
    else if (message->kind == ASK_LOCATION)
        ask_location(players, message);
    else
        tell_instance(players, message);
}

static uint32_t worker_of_instance(const struct players *players, const struct cue *cue)
{
    return players_worker_of(players,
                             cue->size > MAX_HOSTED_MEMBERS
                                 ? hash_word(cue->rank, cue->event) % players->worker->run->ranks
                                 : cue->rank);
}

static void pass(struct players *players, struct player *player, const struct cue *cue)
{
    player->shift_ns = sum_ns(player->shift_ns, cue->ns);
    if (!cue->events)
        return;
    if (player->shift_ns != player->passed_shift_ns)
        pages_write(&players->shifts,
                    (player->first_shift + player->shifts++) * sizeof(struct shift),
                    &(struct shift){player->end_event, player->shift_ns}, sizeof(struct shift));
    player->passed_shift_ns = player->shift_ns;
    player->end_event += cue->events;
    answer_for_events(players, player);
}

static void follow_cue(struct players *players, struct player *player)
{
    struct cue cue;
    const enum cue_kind kind = script_read(players->scripts, &player->offset, &cue);
    switch (kind) {
    case CUE_PASS:
        pass(players, player, &cue);
        break;
    case CUE_NEED:
        player->unanswered++;
        players_deliver(players,
                        &(struct message){players_worker_of(players, cue.rank), ASK_LOCATION,
                                          location_id(cue.rank, event_thread(cue.event)), cue.event,
                                          player->location, player->serial, cue.ns});
        break;
    case CUE_GATHER:
        player->unanswered++;
        players_deliver(players, &(struct message){worker_of_instance(players, &cue), ASK_INSTANCE,
                                                   cue.rank, cue.event, player->location,
                                                   player->serial, cue.ns, cue.size, cue.members});
        break;
    case CUE_ARRIVE:
        players_deliver(players, &(struct message){worker_of_instance(players, &cue), TELL_INSTANCE,
                                                   cue.rank, cue.event,
                                                   .ns = sum_ns(cue.ns, player->shift_ns), cue.size,
                                                   cue.place, cue.flags, cue.added_ns});
        break;
    case CUE_REPORT:
        spool_put(&players->reports, &(struct shift_report){location_rank(player->location),
                                                            player->next_report, player->shift_ns});
        player->next_report++;
        break;
    default:
        player->now_ns = sum_ns(player->now_ns, cue.later_ns);
        player->ready_ns = cue.ns;
        player->starts = kind == CUE_START;
        player->is_leaving = true;
        if (!player->unanswered)
            end_call(player);
    }
}

/* Returns the number of cues. */
static unsigned take_turn(struct players *players, struct player *player)
{
    unsigned cues = 0;
    for (; player->offset < player->end && !player->is_leaving; cues++) {
        if (cues == CUES_PER_TURN) {
            queue(players, player);
            return cues;
        }
        follow_cue(players, player);
    }
    if (!player->is_leaving) {
        player->end_event = UINT64_MAX;
        answer_for_events(players, player);
    }
    return cues;
}

bool players_play(struct players *players)
{
    for (unsigned cues = 0; players->turns.count && cues < CUES_PER_PLAY;) {
        const struct turn turn = *(const struct turn *)players->turns.items;
        heap_pop(&players->turns, sizeof turn);
        cues += take_turn(players, array_at(&players->all.entries, turn.player));
    }
    return players->turns.count;
}

bool players_first_waiting(const struct players *players, int64_t *ns, uint64_t *location)
{
    const struct player *first = NULL;
    TABLE_EACH (const struct player, player, &players->all)
        if (player->is_leaving &&
            (!first || player->now_ns < first->now_ns ||
             (player->now_ns == first->now_ns && player->location < first->location)))
            first = player;
    *ns = first ? first->now_ns : INT64_MAX;
    *location = first ? first->location : UINT64_MAX;
    return first;
}

void players_release(struct players *players, uint64_t location)
{
    struct player *player = table_find(&players->all, &location);
    if (!player || !player->is_leaving)
        return;
    player->replayed_ready_ns =
        MAX(player->replayed_ready_ns, sum_ns(player->ready_ns, player->shift_ns));
    end_call(player);
    queue(players, player);
}
