/* Adds up what the rank did in its last few seconds, for its heartbeats. Any thread may call these.
 */
#pragma once

#include "trace/heartbeat.h"
#include "trace/sample.h"
#include "trace/totals.h"

void recent_add_sample(const struct sample *sample);

/* Takes the final totals of a thread. */
void recent_retire(const struct totals *totals);

/* A count begins with the threads that have ended. The caller adds each of the others: its totals
 * and their finished continuation. Then it adds what totals lack, such as a call that has not
 * returned.
 */
void recent_count_begin(void);
void recent_count_thread(const struct totals *totals, const struct totals *continuation);
void recent_count(enum recent_kind kind, uint64_t subject, uint64_t ticks);

/* Ends the count, and writes records for the window that ends now. Returns its length. */
uint64_t recent_write(uint64_t start_ticks, uint64_t now_ticks, struct buffer *out);
