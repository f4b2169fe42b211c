/* A skip stands for a series of one thread's events that thinning has left out.
 *
 * Messages and collectives are matched by counting, so a skip says how many of each it holds. It is
 * an EVENT_SKIP with parts, whose values are these tallies. The regions that end within it end just
 * before it, and those that begin within it begin just after. All these take the last of the ids
 * that were left out. */
#pragma once

#include "trace/chunk_writer.h"
#include "trace/walk.h"

/* A skip must have at least so many ids. */
#define MIN_SKIPPED_EVENTS 32

/* Equal operations. A request that reaches beyond its skip has a tally of its own for the end that
 * lies inside: with FLAG_REQUEST for its start, and of the kind that ends it for the other. A skip
 * that ends in polls has a tally of EVENT_POLL, whose time is that of the first in that series. */
struct tally {
    uint64_t kind; /* Those, EVENT_SEND, _RECEIVE, _COLLECTIVE, _PHASE, or an _EPOCH_OPEN's part. */
    uint64_t flags; /* FLAG_CANCELLED on a start: it is not known whether the cancel worked. */
    uint64_t call;  /* Only of a collective. */
    uint64_t object;
    int64_t peer, tag;
    uint64_t request; /* The id of the event that posted it. */
    uint64_t count, bytes;
    uint64_t last_ticks; /* When the last of them ended. */
};

#define TALLY_KEY_WORDS 7
#define TALLY_WORDS (sizeof(struct tally) / sizeof(uint64_t))

/* Loops over the tallies of a struct event, which has none unless it is a skip or its part. */
#define TALLY_EACH(name, event)                                                                    \
    for (struct tally(name), *more_ = &(name); more_; more_ = NULL)                                \
        for (size_t index_ = 0; skip_tally(event, index_, &(name)); index_++)

bool skip_tally(const struct event *event, size_t index, struct tally *tally);

/* Nothing in it communicates, so a series of polls goes on through it. */
static inline bool skip_only_polls(const struct signature *skip)
{
    return skip->object != 0;
}

/* When the polls began in which a skip ends. Zero if this part of it does not say. */
uint64_t skip_polls_from(const struct event *part);

/* The tally of one event. Its count is zero if nothing is matched by counting such events. */
struct tally tally_of(const struct signature *signature);

/* What a rank's threads share while their skips are made. */
struct skipping {
    struct table requests; /* Those of which one end lies in an open skip. */
    bool folds_tags;       /* It is set when tags are too many to count each. */
    struct array values;
};

void skipping_init(struct skipping *skipping);
void skipping_free(struct skipping *skipping);

/* One thread's open skip. */
struct skip {
    struct skipping *shared;
    bool is_open;
    uint64_t first_event, from_ticks; /* Its owner sets these, to follow the latest kept event. */
    uint64_t next_event, to_ticks;
    struct table tallies;
    struct array ends, begins; /* The names of regions. */
    uint64_t polls_from_ticks; /* Its owner sets these two as well. */
    bool communicates;
    bool has_phase;
    uint64_t phase;
};

struct skip skip_for(struct skipping *shared);
void skip_free(struct skip *skip);

/* Says that the events up to this one are left out. It must come before they are added. */
void skip_extend(struct skip *skip, const struct stored_event *last);

/* Takes any event, and also an earlier skip. */
void skip_add_event(struct skip *skip, const struct stored_event *event);

/* The quick way for operations that begin and end within it. */
void skip_add_tally(struct skip *skip, struct tally tally);

/* Writes and empties it. It ends no later than `until_ticks`. */
void skip_write(struct skip *skip, uint64_t until_ticks, struct chunk_writer *writer);
