/* Decides which calling contexts belong together. */
#pragma once

#include "analysis/profile/context_members.h"

/* How far a group has been split. */
struct detail {
    bool by_entry;
    size_t callers;
};

struct draft {
    uint64_t ns, key;
    struct members members;
    struct detail detail;
    bool is_mixed; /* All the time of a stand-in, whichever functions it lies in. */
};

struct grouping {
    struct pool *pool;
    enum context_measure measure;
    struct array all; /* struct member */
};

/* Both return an array of struct draft, largest first. */
struct array draft_groups(const struct grouping *work, struct members members);

/* The time of a stand-in is measured, and its division only sampled. So its blame stays together,
 * unless that would mix two causes up. */
struct array draft_with_stand_ins(const struct grouping *work, struct members members);
