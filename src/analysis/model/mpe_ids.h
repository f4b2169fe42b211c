/* What numbered events, such as MPE's, stand for.
 *
 * A rank's own description of a number comes first, and then that of the other ranks. A begin and
 * an end make a region, unless some thread has such an end to spare, and some thread a begin: then
 * they are a pair across threads. That holds for all ranks or none, since on a few of them the ends
 * may match up by chance. */
#pragma once

#include "trace/annotation_totals.h"
#include "trace/walk.h"

enum strays {
    STRAY_BEGIN = 1 << 0,
    STRAY_END = 1 << 1,
};

/* All descriptions of one number. Of names that differ, the first two by the alphabet are kept.
 * With the kind EVENT_PAIR_BEGIN, it holds a pair's strays instead, under the pair's identity. */
struct description {
    uint64_t number;
    uint64_t kind; /* EVENT_NUMBERED if they differ in that too. */
    uint64_t strays;
    const char *name, *other_name;
};

/* Adds one, whose strings must last, to a table of them. */
void descriptions_add(struct table *descriptions, struct description more);

struct mpe_ids {
    bool used, surveyed, has_pairs;
    struct table own;      /* struct description */
    struct table meanings; /* Of all numbers that are described anywhere. */
    struct table uses;     /* Of each pair on each thread. */
    struct pool pool;
};

struct mpe_meaning {
    uint64_t number, kind, identity;
    uint64_t strays; /* Of its pair, on all ranks. */
    const char *name;
    const char *doubt; /* What is wrong with its description, or NULL. */
    const char *rival; /* Another rank's name for it, if its pair has strays anywhere. */
};

static inline bool mpe_is_pair(const struct mpe_meaning *meaning)
{
    return meaning->strays == (STRAY_BEGIN | STRAY_END);
}

/* The kind of event that a begin, an end or a mark becomes in such a pair. */
static inline uint16_t kind_as_pair(uint64_t kind)
{
    if (kind == EVENT_MARK)
        return EVENT_MARK;
    return kind == EVENT_BEGIN ? EVENT_PAIR_BEGIN : EVENT_PAIR_END;
}

struct pair_use {
    uint64_t thread, identity;
    uint64_t open, unopened;
};

#define MPE_IDS_EMPTY                                                                              \
    ((struct mpe_ids){.own = TABLE_OF(struct description, 1),                                      \
                      .meanings = TABLE_OF(struct mpe_meaning, 1),                                 \
                      .uses = TABLE_OF(struct pair_use, 2)})

void mpe_ids_free(struct mpe_ids *ids);

/* The steps of loading a rank, in order. Each meaning's name is added to the rank's `regions`. */
void mpe_ids_describe(struct mpe_ids *ids, const struct numbering_record *record);
void mpe_ids_settle(struct mpe_ids *ids, struct table *regions, const struct run *run);

/* One that nobody describes gets a meaning here. NULL if there are too many. */
const struct mpe_meaning *mpe_ids_meaning(struct mpe_ids *ids, struct table *regions,
                                          uint64_t number);

/* Reads a rank's events, once, for its strays and the numbers that nobody describes. */
void mpe_ids_survey(struct mpe_ids *ids, struct table *regions, const struct run *run,
                    uint32_t rank);

/* Holds what an explained event points to. */
struct explained_event {
    struct signature signature;
    uint64_t values[2 + MAX_TEXT_BYTES / sizeof(uint64_t)];
};

/* Turns a numbered event into the one that it stands for. */
void mpe_ids_explain(const struct mpe_ids *ids, struct event *event, struct explained_event *space);
