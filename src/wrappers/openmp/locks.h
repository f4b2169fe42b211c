/* The steps of a critical section, a lock or an ordered section. A key stands for the one lock. */
#pragma once

#include "trace/thread_calls.h"

/* False if the call is not recorded. */
bool lock_enter(enum thread_call call, uint64_t key, uint64_t return_address);

/* Ends that call. */
void lock_acquired(enum thread_call call);

/* It does nothing for a lock whose acquiring was not recorded. */
void lock_release(uint64_t key);
