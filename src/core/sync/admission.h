/* Bounds what the calls among plain threads add to a run: their events, and the recorders of
 * threads that would otherwise need none. */
#pragma once

#include "core/record/recorder.h"

void admission_prepare(void);

/* A thread's events of one kind cost a price each, from a credit that grows with time. One that
 * lasted as long as its price is free. */
enum price {
    PRICE_OF_WAKE,       /* Which lasted as long as somebody has waited for it. */
    PRICE_OF_BLIND_WAIT, /* One without a cause. */
    PRICES
};

bool admit_event(enum price price, uint64_t lasted_ticks, uint64_t now_ticks);

/* Whether the calling thread has one, or is likely to get one. It is safe in a signal handler. */
bool may_have_recorder(void);

/* Gives a recorder to the calling thread, which has none. NULL if there is no room after all. */
struct recorder *admit_thread(void);
