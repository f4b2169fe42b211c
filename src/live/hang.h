/* Finds the ranks that can never go on. See docs/live.md for what counts as proof. */
#pragma once

#include "live/accounts.h"

/* Each array holds ranks as uint32_t. All are empty if there is no deadlock. */
struct deadlock {
    struct array
        ranks; /* They wait for each other, for themselves, or for ranks that have ended. */
    struct array blocked; /* They wait for those. */
    struct array chain;   /* Each waits for the next. The last is the first again, or has ended. */
};

struct hang {
    struct accounts accounts;
    struct deadlock proven;
    struct deadlock suspected; /* Only without a proven one. It holds unless: */
    bool unless_polling;       /* a loop of polls gives up, */
    bool unless_threads;       /* or a thread that is outside MPI makes a call. */
};

/* Also fills in who waits in each meeting of the accounts, and for how long. */
void hang_find(struct hang *hang, const struct watch *watch);
void hang_free(struct hang *hang);
