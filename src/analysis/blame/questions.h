/* What is asked about one location. Each question is answered by a profile of some of its time. */
#pragma once

#include "analysis/blame/activities.h"

enum question_kind {
    QUESTION_WHOLE, /* Always the first. */
    QUESTION_PATH,
    QUESTION_LATE,   /* Since it last synchronised with another location, until it ends a wait of
                      * that.
                      */
    QUESTION_WAITER, /* From the same moment on the other location, until its wait begins. */
    QUESTION_BIN,
    QUESTION_PHASE,
};

/* Waits are blamed together if they have the same call path and were ended by the same rank. */
struct wait_group {
    uint64_t late_rank, path;
};

struct question {
    uint64_t kind;
    struct wait_group group; /* For a bin, `path` is its number, and for a phase its name. */
    struct profile profile;
    uint64_t waited_ns; /* Of a waiter: the waits that its stretches led to. */
    struct occasion longest_wait;
};

struct questions {
    struct table all;
    size_t latest[QUESTION_PHASE + 1]; /* The position of the last one asked, of each kind. */
};

/* False without memory. questions_close is due in either case. */
bool questions_open(struct questions *questions);
void questions_close(struct questions *questions);

HOT struct question *question_at(const struct questions *questions, size_t position)
{
    return (struct question *)questions->all.entries.items + position;
}

size_t questions_look_up(struct questions *questions, enum question_kind kind,
                         struct wait_group group);

/* Returns the question's position. Without memory that is zero, and the result is thrown away. */
HOT size_t questions_ask(struct questions *questions, enum question_kind kind,
                         struct wait_group group)
{
    const size_t position = questions->latest[kind];
    const struct wait_group *latest = &question_at(questions, position)->group;
    if (position && latest->path == group.path && latest->late_rank == group.late_rank)
        return position;
    return questions_look_up(questions, kind, group);
}
