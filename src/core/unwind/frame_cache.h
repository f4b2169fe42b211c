/* Keeps libunwind from applying what it knows of an unloaded library to the next one at that
 * address, which would make it read from anywhere.
 *
 * unw_backtrace has a cache of frames for each thread, which no function of libunwind empties. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* To stand in for libunwind's pthread_setspecific, which is given each new cache. */
int frame_cache_notice(pthread_key_t key, const void *value);

/* Empties the calling thread's cache. False if its layout is not the one that we know. It is
 * safe in a signal handler. */
bool frame_cache_clear(void);
