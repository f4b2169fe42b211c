/* Adds a location's time, piece by piece, to the questions that have a stretch open.
 *
 * A piece costs the same however many are open. It goes to the whole time and into a short log. A
 * young stretch, which began within the log, is read off it when it ends. An old one is the
 * difference of the whole time at its two ends. */
#pragma once

#include "analysis/blame/questions.h"
#include "util/heap.h"

struct open_stretch {
    uint64_t to_ns; /* The key of its heap. */
    uint64_t question, first_piece;
    uint64_t wait_ns; /* For the caller. */
};

struct piece {
    uint64_t activity, ns;
};

struct stretches {
    struct questions *questions;
    struct array young, old; /* Heaps. */
    uint64_t due_ns;         /* When the first of them ends. UINT64_MAX if none is open. */
    size_t endless;          /* The question of an old stretch whose end is not known, or zero. */
    struct array measured;   /* The activities that pieces may have, in rising order. */
    size_t activities;       /* One more than the last of them. */
    struct piece *log;
    size_t pieces, max_pieces;
};

void stretches_open(struct stretches *stretches, struct questions *questions);

/* Ends those that are still open. */
void stretches_close(struct stretches *stretches);

/* Due before an activity's first piece, for each in turn. False without memory. */
bool stretches_admit(struct stretches *stretches, size_t activity);

/* Makes all stretches old, and empties the log. */
void stretches_age(struct stretches *stretches);

HOT void stretches_add_piece(struct stretches *stretches, size_t activity, uint64_t ns)
{
    struct activity_time *whole = question_at(stretches->questions, 0)->profile.times.items;
    whole[activity].ns += ns;
    stretches->log[stretches->pieces++] = (struct piece){activity, ns};
    if (UNLIKELY(stretches->pieces == stretches->max_pieces))
        stretches_age(stretches);
}

void stretches_add_sample(struct stretches *stretches, size_t activity, uint64_t cpu_ns);

HOT void stretches_begin(struct stretches *stretches, size_t question, uint64_t now_ns,
                         uint64_t length_ns, uint64_t wait_ns)
{
    struct profile *profile = &question_at(stretches->questions, question)->profile;
    if (++profile->open > profile->max_open && length_ns)
        profile->max_open = profile->open;
    const struct open_stretch stretch = {now_ns + length_ns, question, stretches->pieces, wait_ns};
    heap_push(&stretches->young, &stretch, sizeof stretch);
    stretches->due_ns = MIN(stretches->due_ns, stretch.to_ns);
}

/* Ends the endless stretch, if there is one, and begins that of this question, unless it is zero.
 */
void stretches_change_endless(struct stretches *stretches, size_t question);

/* The profile's times, with room for every activity so far. NULL without memory. */
HOT struct activity_time *stretches_times(const struct stretches *stretches,
                                          struct profile *profile)
{
    if (UNLIKELY(profile->times.count < stretches->activities) &&
        !profile_extend(profile, stretches->activities - 1))
        return NULL;
    return profile->times.items;
}

HOT void stretches_read_log(const struct stretches *stretches, struct profile *profile,
                            size_t first)
{
    struct activity_time *times = stretches_times(stretches, profile);
    if (UNLIKELY(!stretches->log))
        return;
    const struct piece *end = stretches->log + stretches->pieces;
    for (const struct piece *piece = stretches->log + first; times && piece < end; piece++)
        times[piece->activity].ns += piece->ns;
}

void stretches_add_whole(const struct stretches *stretches, struct profile *profile);

/* Ends the one that is due first, and returns it. */
HOT struct open_stretch stretches_end(struct stretches *stretches)
{
    const uint64_t old_ns = heap_least(&stretches->old);
    const bool is_old = stretches->old.count && old_ns == stretches->due_ns;
    struct array *heap = is_old ? &stretches->old : &stretches->young;
    struct open_stretch stretch = {0};
    if (LIKELY(heap->count)) { /* Else there was no memory for it. */
        copy_words(&stretch, heap->items, sizeof stretch);
        heap_pop(heap, sizeof stretch);
    }
    const uint64_t young_ns = heap_least(&stretches->young);
    const uint64_t next_old_ns = is_old ? heap_least(&stretches->old) : old_ns;
    stretches->due_ns = MIN(young_ns, next_old_ns);
    struct profile *profile = &question_at(stretches->questions, stretch.question)->profile;
    if (is_old)
        stretches_add_whole(stretches, profile);
    else
        stretches_read_log(stretches, profile, stretch.first_piece);
    profile->open--;
    return stretch;
}
