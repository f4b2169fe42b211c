/* Keeps the rank's stream within its share of MPIPROF_MAX_SIZE, by thinning it whenever it fills.
 *
 * Those who add to the stream do the work, each in proportion to what it added. So the program
 * never stands still for long, and ranks that make the same calls lose that time together. */
#pragma once

#include "trace/run.h"
#include "util/settings.h"

/* The run and the settings must last. */
void size_cap_start(const struct run *run, uint32_t rank, const struct settings *settings);

/* For each chunk that was added to the stream with its times. */
void size_cap_note_chunk(uint64_t events, uint64_t bytes);

/* Due after events or samples were added to the stream. Not in a signal handler. */
void size_cap_keep(void);

/* Whether events are, or may soon be, left out of the stream. */
bool size_cap_is_near(void);

/* Frees the space of a replaced stream, which can take a second. For a thread that can wait. */
void size_cap_tidy(void);

/* Gives up any thinning in progress. */
void size_cap_stop(void);
