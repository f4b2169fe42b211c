/* Finds since when a location has done nothing but poll.
 *
 * The recorder ends a fold at a long gap. That gap may be work, or sleep, or an interruption of a
 * tight loop. Samples tell work from sleep, over all gaps that follow the same call site. */
#pragma once

#include "analysis/waits/location.h"

struct polling {
    struct location *location;
    struct table sites;
    bool idles;        /* The latest fold's site does nothing in its gaps. */
    bool is_one_sided; /* Then the series can only wait for the cause of one of its own calls. */
    bool open; /* The latest call was a poll. The rest is about the unbroken series up to it. */
    uint64_t site, first_ns, fold_enter_ns, fold_exit_ns, fold_exit_ticks;
    uint64_t work_ns;                  /* Gaps that are too short to be sleep. */
    uint64_t doubt_ns;                 /* Gaps that are left to the samples. */
    uint64_t gaps_ns, earlier_gaps_ns; /* All of them, and those before `fold_enter_ns`. */
    uint64_t skipped_from_ns; /* If it is set, the series began then, and a skip has its start. */
    bool slept_in_skip;
};

void polling_open(struct polling *polling, struct location *location);
void polling_close(struct polling *polling);

void polling_add_fold(struct polling *polling, const struct event *fold, enum poll_verdict verdict);

/* Takes each event of a thinned trace, after the functions above and below. */
void polling_follow_skips(struct polling *polling, const struct event *event);

struct polled {
    uint64_t from_ns;    /* When waiting began. */
    uint64_t outside_ns; /* Since then, between folds. Totals count that as the program's time. */
};

/* Ends the series, which must be open, at the call that it waited for. */
struct polled polling_end(struct polling *polling, uint64_t enter_ns);
