/* Calling contexts as the members of groups, and the ways to divide those. */
#pragma once

#include "analysis/profile/contexts.h"

/* A context, with the user's functions in it from the innermost on. */
struct member {
    uint64_t part; /* What it is being sorted by. */
    const struct context *context;
    size_t depth;
    const struct caller *callers[MAX_CONTEXT_CALLERS];
};

struct members {
    struct member *first, *end;
};

#define MEMBERS_EACH(member, members)                                                              \
    for (struct member * (member) = (members).first; (member) < (members).end; (member)++)

struct sums {
    uint64_t samples, ns[CONTEXT_MEASURES];
    const struct context *most_blamed;
};

/* The ways to tell members apart. `level` matters to the last alone. */
typedef uint64_t member_key(const struct member *member, size_t level);
member_key by_function, by_stand_in, by_routine, by_library, by_entry, by_action, by_line,
    by_detail, by_library_call;

struct array members_of(const struct contexts *contexts);
struct members whole_of(const struct array *all);

/* One of the member's user functions. It has no name beyond the outermost. */
struct caller function_at(const struct member *member, size_t level);

const char *outer_library(const struct context *context);
bool is_stand_in(const struct member *member);
void sort_into_parts(struct members members, member_key *key, size_t level);

/* Takes the first part off sorted members. False if none is left. */
bool take_part(struct members *rest, struct members *part);

struct sums sums_of(struct members members);
double share_in(struct sums part, struct sums whole, enum context_measure measure);
