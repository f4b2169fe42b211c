/* All that the user marked with two ends: regions, pairs, intervals, phases and flows. */
#pragma once

#include "analysis/match/handovers.h"

enum span_kind {
    SPAN_REGION,
    SPAN_PAIR,
    SPAN_INTERVAL,
    SPAN_PHASE,
    SPAN_FLOW,
};

enum span_flags {
    SPAN_NO_BEGIN = 1 << 0, /* Only its end was seen. Its beginning is given as the same. */
    SPAN_NO_END = 1 << 1,   /* A flow then has no length. The others last as long as the rank. */
    SPAN_AMBIGUOUS = 1 << 2,
    SPAN_HALF_TRACED = 1 << 3, /* An end lies in a pause or outside the trace window. */
};

struct user_span {
    uint64_t rank, event; /* Where it began. */
    uint64_t kind, flags;
    uint64_t name; /* For rank_region_name. */
    uint64_t id;   /* Of a phase, its iteration on that thread, from 0. */
    uint64_t end_rank, end_event;
    int64_t from_ns, to_ns;
};

struct span_visitor {
    /* `text` is that of its beginning, or else, on the same thread, that of its end. */
    void (*visit)(void *context, const struct rank *rank, const struct user_span *span,
                  const char *text);
    void (*rank_done)(void *context, struct rank *rank); /* May be NULL, as may the next. */
    void (*handover)(void *context, const struct handover *handover); /* Gets all, first. */
    void *context;
    bool joined_only; /* Only pairs and flows are wanted, and no texts. No event is read twice. */
};

/* Collective. Visits each span on the worker that owns the rank where it began: rank by rank, and
 * thread by thread. Those that lie wholly in one pause are left out. */
void spans_walk(struct worker *worker, const struct timeline *timeline,
                const struct span_visitor *visitor);

const char *span_kind_name(enum span_kind kind);
