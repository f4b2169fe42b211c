/* The times in which a rank did not trace: its pauses, and all outside its trace window.
 *
 * An event that lies wholly in one of them is untimed. If links or nesting depend on it, it is
 * stored all the same, at some moment of that gap. Totals leave out pauses, and nothing else. */
#pragma once

#include "trace/chunk.h"
#include "trace/schema.h"

#define MAX_PAUSES 262144U

struct gap {
    uint64_t from_ticks, to_ticks;
    uint64_t earlier_ticks; /* The length of all pauses before this one. */
};

/* All zero is none. One thread may add to it while others read. */
struct pauses {
    struct gap *list;
    uint64_t count;
    struct gap before_window, after_window;
};

void pauses_free(struct pauses *pauses);

/* Records must come in order. False if this one changes nothing, or there is no room for it. */
bool pauses_switch(struct pauses *pauses, struct pause_record record);
void pauses_set_window(struct pauses *pauses, struct window_record window);

/* The pause that holds both moments, or NULL. */
const struct gap *pause_around(const struct pauses *pauses, uint64_t from_ticks, uint64_t to_ticks);

/* The same for gaps of either kind. */
const struct gap *gap_around(const struct pauses *pauses, uint64_t from_ticks, uint64_t to_ticks);

/* Of the gaps that end after this moment, the one that begins first. It never begins if there is
 * none. */
struct gap gap_ending_after(const struct pauses *pauses, uint64_t ticks);

/* A clock that stands still in pauses. */
uint64_t unpaused_ticks(const struct pauses *pauses, uint64_t ticks);

/* False if it is certain that none of the chunk's events is untimed. */
bool pauses_touch(const struct pauses *pauses, const struct chunk *chunk);

/* Copies a chunk, taking the times from its untimed events, and all else from those that nothing
 * depends on. Ids stay as they are. */
void pauses_blank(const struct pauses *pauses, const struct chunk *chunk, struct chunk *blanked);
