/* Plays the scripts that one worker holds.
 *
 * Each location goes on until it needs a call that another has not reached. It then asks that
 * location, or the collective, and goes on when all its questions are answered. Questions and
 * answers are messages, whether or not they leave the worker. So the shifts do not depend on how
 * the locations are spread over workers. */
#pragma once

#include "analysis/engine/spool.h"
#include "query/replay/script.h"

struct message {
    uint64_t worker, kind;
    uint64_t to, event; /* A location, or the rank of a collective's first member. */
    uint64_t asker, serial;
    int64_t ns;
    uint64_t size, place, flags; /* As in a cue. */
    int64_t added_ns;
};

struct shift_report {
    uint64_t rank, number;
    int64_t ns;
};

struct players {
    struct worker *worker;
    uint32_t group; /* Of so many workers, the first plays for all. */
    struct pages *scripts;
    struct table all;
    struct array turns; /* A heap of those that can go on. */
    struct table instances;
    struct pages shifts; /* Each player's, whenever it changed. */
    uint64_t shift_count;
    struct array outbox;  /* struct message, for other workers. */
    struct spool reports; /* struct shift_report */
};

/* Failures go to the worker. */
void players_open(struct players *players, struct worker *worker, uint32_t group,
                  struct pages *scripts, size_t locations);
void players_close(struct players *players);

/* The worker that plays a rank. */
static inline uint32_t players_worker_of(const struct players *players, uint64_t rank)
{
    const uint32_t owner =
        worker_owning(players->worker, (uint32_t)MIN(rank, players->worker->run->ranks - 1));
    return owner - owner % players->group;
}

void players_add(struct players *players, const struct script *script);

/* Plays for a while. Returns whether any player can go on. */
bool players_play(struct players *players);

void players_deliver(struct players *players, const struct message *message);

/* Of the players that wait, the one whose call ended first in the run. False if there is none. */
bool players_first_waiting(const struct players *players, int64_t *ns, uint64_t *location);

/* Has that one go on, as if the calls that it lacks had moved as far as it has itself. */
void players_release(struct players *players, uint64_t location);
