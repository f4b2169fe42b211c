/* What numbered events, such as MPE's, stand for.
 *
 * A rank's own description of a number comes first, and then that of the other ranks. A pair whose
 * ends match up on a thread is a region there. Any other is taken to roam between threads. */
#pragma once

#include "trace/annotation_totals.h"
#include "trace/walk.h"

struct rank;
struct warnings;

/* All descriptions of one number. Of names that differ, the first two by the alphabet are kept. */
struct description {
    uint64_t number;
    uint64_t kind; /* EVENT_NUMBERED if they differ in that too. */
    const char *name, *other_name;
};

/* Adds one, whose strings must last, to a table of them. */
void descriptions_add(struct table *descriptions, struct description more);

struct rank_numbers {
    bool used, roaming_found;
    struct table own;      /* struct description */
    struct table meanings; /* Of all numbers that are described anywhere. */
    struct table uses;     /* Of each pair on each thread. */
};

struct number_meaning {
    uint64_t number, kind, identity;
    const char *doubt; /* What is wrong with its description, or NULL. */
};

struct pair_use {
    uint64_t thread, identity;
    uint64_t open, closed, roams;
};

#define RANK_NUMBERS_EMPTY                                                                         \
    ((struct rank_numbers){.own = TABLE_OF(struct description, 1),                                 \
                           .meanings = TABLE_OF(struct number_meaning, 1),                         \
                           .uses = TABLE_OF(struct pair_use, 2)})

void numbers_free(struct rank_numbers *numbers);

/* The steps of loading a rank, in order. The last three do nothing for a rank without such events.
 */
void numbers_describe(struct rank_numbers *numbers, const struct numbering_record *record);
void numbers_settle(struct rank *rank, const struct run *run);
void numbers_find_roaming(struct rank *rank, const struct run *run); /* Reads the events, once. */
void numbers_recount(struct rank *rank, const struct run *run);      /* Corrects the totals. */

/* Holds what an explained event points to. */
struct explained_event {
    struct signature signature;
    uint64_t values[2 + MOST_TEXT_BYTES / sizeof(uint64_t)];
};

/* Turns a numbered event into the one that it stands for. */
void numbers_explain(const struct rank_numbers *numbers, struct event *event,
                     struct explained_event *space);

/* Of the numbers that a rank with its totals has used. */
void warn_of_numbers(struct warnings *warnings, const struct rank *rank);
