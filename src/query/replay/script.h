/* A script is all that a replay must know of one location once the change has been applied: how its
 * *shift* moves, and whom it needs. A shift is the replayed time less the measured one.
 *
 * Scripts are small, so that thousands can be played side by side, on whichever worker. */
#pragma once

#include "analysis/engine/pages.h"
#include "analysis/waits/location.h"

enum cue_kind {
    CUE_PASS,   /* The shift grows by `ns`, and then holds for the next `events`. */
    CUE_NEED,   /* The call needs an event that was entered `ns` after the call itself. */
    CUE_GATHER, /* It needs the first `members` of a collective, `ns` after their last entry. */
    CUE_LEAVE,  /* It ends when it has what it needs. In the run, that took `ns`. */
    CUE_START,  /* The same for a thread that has nothing to do before it is given work. */
    CUE_ARRIVE, /* The location enters a collective at `ns`. */
    CUE_REPORT, /* Its writer wants to know the shift. */
    CUE_KINDS
};

/* Each kind uses the first few members. */
struct cue {
    int64_t ns;
    union {
        uint64_t events;
        int64_t later_ns; /* When the call was left, after the one before. */
        uint64_t event;   /* With the next: a cause, or the first member of a collective. */
    };
    uint64_t rank;
    uint64_t size; /* Of the collective. */
    union {
        uint64_t members;
        uint64_t place;
    };
    uint64_t flags;   /* enum membership_flags */
    int64_t added_ns; /* To the entry of every member. */
};

struct script {
    uint64_t location, first_event;
    uint64_t offset, size;
    uint64_t passes, first_report;
};

/* Those of one worker's locations. */
struct scripts {
    struct array list;
    struct pages bytes;
    uint64_t size, reports;
    struct buffer newest; /* The bytes from `size` on. */
};

/* Failures go to the worker. */
void scripts_open(struct scripts *scripts, struct worker *worker, size_t readers);
void scripts_close(struct scripts *scripts);

/* False without memory. */
bool script_begin(struct scripts *scripts, uint64_t location, uint64_t first_event);
void script_put(struct scripts *scripts, enum cue_kind kind, const struct cue *cue);
void script_end(struct scripts *scripts);

/* Reads the cue at `*offset`, and moves that on. */
enum cue_kind script_read(struct pages *bytes, uint64_t *offset, struct cue *cue);
