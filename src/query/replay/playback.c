#include "query/replay/playback.h"

#include "analysis/engine/shuffle.h"
#include "analysis/engine/sorter.h"
#include "query/replay/players.h"

#define PIECE_WORDS (PACKED_MAX_COLUMNS - 3) /* A shuffle may add a column. */

struct piece {
    uint64_t offset, size;
    uint64_t words[PIECE_WORDS];
};

uint32_t playback_group(const struct worker *worker)
{
    const uint64_t workers = worker->exchange->workers;
    const uint64_t ranks = worker->run->ranks;
    return (uint32_t)MIN((worker->min_played_ranks * workers + ranks - 1) / ranks, workers);
}

static void take_pieces(void *scripts, struct rows rows)
{
    for (const uint64_t *row = rows.first; row < rows.end; row++) {
        const struct piece piece = *ROW_AS(struct piece, row);
        pages_write(&((struct scripts *)scripts)->bytes, piece.offset, piece.words,
                    MIN(piece.size, sizeof piece.words));
    }
}

static void take_scripts(void *players, struct rows rows)
{
    for (const uint64_t *row = rows.first; row < rows.end; row++)
        players_add(players, ROW_AS(struct script, row));
}

/* The scripts of a group follow each other in the file of its first worker. */
static void hand_over(struct scripts *scripts, struct players *players)
{
    struct worker *worker = players->worker;
    struct exchange *exchange = worker->exchange;
    const uint32_t first = exchange->worker - exchange->worker % players->group;
    const uint64_t taken = exchange_take_relay(exchange, 0);
    const uint64_t base = exchange->worker == first ? 0 : taken;
    exchange_pass_relay(exchange, base + scripts->size);

    struct shuffle shuffle;
    shuffle_open(&shuffle, worker, sizeof(struct piece), take_pieces, scripts);
    for (uint64_t done = 0; exchange->worker != first && done < scripts->size;) {
        struct piece piece = {base + done, MIN(scripts->size - done, sizeof piece.words)};
        pages_read(&scripts->bytes, done, piece.words, piece.size);
        shuffle_put(&shuffle, first, &piece);
        done += piece.size;
    }
    shuffle_close(&shuffle);

    shuffle_open(&shuffle, worker, sizeof(struct script), take_scripts, players);
    ARRAY_EACH (struct script, script, &scripts->list) {
        script->offset += base;
        shuffle_put(&shuffle, first, script);
    }
    shuffle_close(&shuffle);
}

static void take_messages(void *inbox, struct rows rows)
{
    for (const uint64_t *row = rows.first; row < rows.end; row++)
        array_push(inbox, ROW_AS(struct message, row));
}

/* Collective. */
static void pass_messages(struct players *players, struct array *inbox)
{
    struct shuffle shuffle;
    shuffle_open(&shuffle, players->worker, sizeof(struct message), take_messages, inbox);
    ARRAY_EACH (const struct message, message, &players->outbox)
        shuffle_put(&shuffle, (uint32_t)message->worker, message);
    shuffle_close(&shuffle);
    players->outbox.count = 0;
    ARRAY_EACH (const struct message, message, inbox)
        players_deliver(players, message);
    inbox->count = 0;
}

/* Collective. A circle of calls that need each other comes from a wrong link or clock. It is broken
 * at the earliest. False if nobody waits. */
static bool break_circle(struct players *players, struct exchange *exchange)
{
    int64_t ns = 0;
    uint64_t location = 0;
    const bool waits = players_first_waiting(players, &ns, &location);
    if (!exchange_max(exchange, waits))
        return false;
    const bool is_earliest = ~exchange_max(exchange, ~order_of_ns(ns)) == order_of_ns(ns);
    players_release(players, ~exchange_max(exchange, is_earliest ? ~location : 0));
    return true;
}

static void play(struct players *players, struct exchange *exchange)
{
    enum {
        STALLED,
        MOVING,
        GIVING_UP
    };
    SCOPED(array) inbox = ARRAY_OF(struct message);
    for (;;) {
        const bool moves = players_play(players) || players->outbox.count;
        const uint64_t state =
            exchange_max(exchange, worker_may_go_on(players->worker) ? moves : GIVING_UP);
        if (state == GIVING_UP || (state == STALLED && !break_circle(players, exchange)))
            return;
        if (state == MOVING && exchange->workers > 1)
            pass_messages(players, &inbox);
    }
}

static void take_reports(void *shifts, struct rows rows)
{
    for (const uint64_t *row = rows.first; row < rows.end; row++) {
        const struct shift_report *report = ROW_AS(struct shift_report, row);
        pages_set_number(shifts, report->number, report->ns);
    }
}

static void return_reports(struct players *players, struct pages *shifts)
{
    struct shuffle shuffle;
    shuffle_open(&shuffle, players->worker, sizeof(struct shift_report), take_reports, shifts);
    struct spool_reader *reader = spool_read_all_as(&players->reports, SPOOL_LAST_TIME);
    for (const struct shift_report *report; (report = spool_next(reader));)
        shuffle_to_rank(&shuffle, report->rank, report);
    shuffle_close(&shuffle);
}

void playback_run(struct scripts *scripts, struct worker *worker, struct pages *shifts)
{
    struct exchange *exchange = worker->exchange;
    const uint32_t group = playback_group(worker);
    struct players players;
    players_open(&players, worker, group, &scripts->bytes, scripts->bytes.sets);
    pages_open(shifts, worker->run, 1, &worker->error);
    hand_over(scripts, &players);
    if (worker_agree(worker) == OUTCOME_DONE)
        play(&players, group < exchange->workers ? exchange : &EXCHANGE_ALONE);
    return_reports(&players, shifts);
    players_close(&players);
}
