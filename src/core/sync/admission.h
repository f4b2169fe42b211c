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

/* False if the calling thread must not so much as call the allocator. Safe in a signal handler. */
bool has_room_for_thread(void);

/* The calling thread's recorder, or NULL if it is to have none. One that ends needs its own only
 * for a moment. */
struct recorder *admit_thread(bool is_ending);

/* For a thread that ends. */
void admission_release(void);
