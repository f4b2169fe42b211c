#include "analysis/blame/stretches.h"

#include <stdlib.h>

#include "util/memory.h"

/* With one more for each activity, so that reading the log and taking a difference cost alike. */
#define MIN_PIECES 48

void stretches_open(struct stretches *stretches, struct questions *questions)
{
    *stretches =
        (struct stretches){questions, ARRAY_OF(struct open_stretch), ARRAY_OF(struct open_stretch),
                           UINT64_MAX, .measured = ARRAY_OF(size_t)};
    question_at(questions, 0)->profile.max_open = 1;
}

void stretches_close(struct stretches *stretches)
{
    stretches_change_endless(stretches, 0);
    while (stretches->young.count || stretches->old.count)
        stretches_end(stretches);
    array_free(&stretches->young);
    array_free(&stretches->old);
    array_free(&stretches->measured);
    free(stretches->log);
}

static struct profile *profile_of(const struct stretches *stretches, size_t question)
{
    return &question_at(stretches->questions, question)->profile;
}

bool stretches_admit(struct stretches *stretches, size_t activity)
{
    if (activity < stretches->activities)
        return true;
    const size_t max_pieces = MIN_PIECES + stretches->measured.count;
    struct piece *log = memory_resize(stretches->log, max_pieces * sizeof *log);
    if (!log)
        return false;
    stretches->log = log;
    stretches->max_pieces = max_pieces;
    if (!profile_extend(profile_of(stretches, 0), activity) ||
        !array_push(&stretches->measured, &activity))
        return false;
    stretches->activities = activity + 1;
    return true;
}

/* Between its two ends, an old stretch leaves times that have wrapped around. */
HOT void add_whole(const struct stretches *stretches, struct profile *profile, bool negated)
{
    struct activity_time *times = stretches_times(stretches, profile);
    const struct activity_time *whole = profile_of(stretches, 0)->times.items;
    const size_t *measured = stretches->measured.items;
    for (size_t i = times ? stretches->measured.count : 0; i--;)
        times[measured[i]].ns += negated ? 0 - whole[measured[i]].ns : whole[measured[i]].ns;
}

void stretches_age(struct stretches *stretches)
{
    ARRAY_EACH (const struct open_stretch, stretch, &stretches->young) {
        if (stretch->first_piece < stretches->pieces)
            stretches_read_log(stretches, profile_of(stretches, stretch->question),
                               stretch->first_piece);
        add_whole(stretches, profile_of(stretches, stretch->question), true);
        heap_push(&stretches->old, stretch, sizeof *stretch);
    }
    stretches->young.count = stretches->pieces = 0;
}

void stretches_add_whole(const struct stretches *stretches, struct profile *profile)
{
    add_whole(stretches, profile, false);
}

void stretches_change_endless(struct stretches *stretches, size_t question)
{
    if (stretches->endless)
        add_whole(stretches, profile_of(stretches, stretches->endless), false);
    if (question) {
        add_whole(stretches, profile_of(stretches, question), true);
        profile_of(stretches, question)->max_open = 1;
    }
    stretches->endless = question;
}

static void add_sample_to(struct profile *profile, size_t activity, uint64_t cpu_ns)
{
    if (profile_extend(profile, activity))
        ((struct activity_time *)profile->times.items)[activity].sampled_ns += cpu_ns;
}

/* Samples are few and their functions many, so they go to each stretch at once. */
void stretches_add_sample(struct stretches *stretches, size_t activity, uint64_t cpu_ns)
{
    add_sample_to(profile_of(stretches, 0), activity, cpu_ns);
    if (stretches->endless)
        add_sample_to(profile_of(stretches, stretches->endless), activity, cpu_ns);
    ARRAY_EACH (const struct open_stretch, stretch, &stretches->young)
        add_sample_to(profile_of(stretches, stretch->question), activity, cpu_ns);
    ARRAY_EACH (const struct open_stretch, stretch, &stretches->old)
        add_sample_to(profile_of(stretches, stretch->question), activity, cpu_ns);
}
