/* Gives each thread a recorder, and passes it on to a later thread when that one ends. */
#pragma once

#include "core/record/recorder.h"
#include "util/error.h"

int threads_start(struct error *error);

/* The calling thread's recorder, made on first use. NULL if there is to be none. */
struct recorder *threads_attach(void);

/* Parts the calling thread from its recorder and its number, which then last until the rank ends.
 */
void threads_give_up_recorder(void);

/* Readies such a recorder for the calling thread, if another has used it last. */
void threads_borrow(struct recorder *recorder);

/* From then on, new threads are not sampled, and go on under the numbers of those that ended. */
bool threads_are_too_many(void);

/* Makes the calling thread a relay, or every thread of the rank. Also before the recording. */
void threads_mark_relay(bool all_of_them);
bool threads_is_relay(void);

typedef void recorder_visitor(void *context, struct recorder *recorder, struct chunk *scratch);

/* Visits the recorders of the threads that live, each while it cannot close its chunk. From `begin`
 * on, which may be NULL, no thread joins or leaves. */
void threads_visit(void (*begin)(void *context), recorder_visitor *visit, void *context);

/* Appends the blocks that the chunks would make if they closed now. */
void threads_copy_open_chunks(struct buffer *blocks) OFFERED(threads_copy_open_chunks);

/* Stores what every thread holds. Nothing that they record later is kept. */
void threads_finish(uint64_t end_ticks);
