/* Lays what the user marked with two ends side by side, so that nothing in one lane overlaps.
 *
 * A span belongs to the thread where it began, and takes the first lane of its group that is free
 * then. */
#pragma once

#include "analysis/engine/pages.h"
#include "analysis/match/spans.h"
#include "analysis/waits/location.h"
#include "output/common/reading.h"

enum lane_group {
    LANES_OF_PHASES,
    LANES_OF_REGIONS,
    LANES_OF_PAIRS /* And of intervals. */
};

#define LANE_KEY_WORDS 5

struct laid_span {
    uint64_t location, group, lane, order, event; /* The key. `order` is of its beginning. */
    int64_t length_ns;
    uint64_t kind, flags, id, end_location; /* As in a struct user_span. */
    uint64_t repeats;                       /* It begins inside another of the same name. */
    const char *name;                       /* Valid until the lanes are closed. */
    uint64_t text_offset, text_bytes;
};

struct lane_request {
    struct window window; /* The spans must touch this time. */
    bool with_regions;
    /* Unless it is NULL, gets each flow of the run, chosen or not. */
    void (*flow)(void *context, const struct user_span *flow, const char *name);
    void *context;
};

struct lanes {
    struct reading *reading;
    struct lane_request request;
    struct pool names;
    struct pages texts;
    uint64_t text_bytes;
    struct sorter unlaid;
};

/* Puts the spans of the chosen ranks in the order of their threads, groups and beginnings. It
 * comes after a loop over those ranks with their totals, which finds out whether there are any. */
void lanes_open(struct lanes *lanes, struct reading *reading, struct lane_request request,
                void (*put)(void *sink, const void *laid_span), void *sink);
void lanes_close(struct lanes *lanes);

/* Fills `text`, and returns it. */
const char *lanes_text(struct lanes *lanes, const struct laid_span *span, struct event_text *text);
