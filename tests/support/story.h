/* Builds small runs in milliseconds, with sampled work between their calls. */
#pragma once

#include "support/builder.h"
#include "support/merging.h"
#include "support/testing.h"

#define MS(count) ((uint64_t)(count)*NS_PER_MS)
#define AT(ms) (START_TICKS + MS(ms))

struct built_run *story_begin(uint32_t ranks);

/* A call on the rank's first thread, with tag 0. Returns its event. */
uint64_t story_call(struct built_run *built, uint32_t rank, enum built_call call, int32_t peer,
                    int from_ms, int to_ms);

/* An annotation whose first value, if it has one, is `id`. */
uint64_t story_mark(struct built_thread *thread, enum event_kind kind, const char *name,
                    uint64_t id, int from_ms, int to_ms);

void story_pause(struct built_run *built, uint32_t rank, int from_ms, int to_ms);

/* A sample each millisecond, in the function "app+0xOFFSET". */
void story_work(struct built_run *built, uint32_t rank, uint64_t offset, int from_ms, int to_ms);

/* Each rank ends with its last call or work. */
void story_finalize(struct built_run *built);

/* The same. It then checks that the workers make no difference, and destroys the built run. */
struct merged story_end(struct built_run *built);

/* The time in the rows of a list whose `key` has this text, or in all if that is NULL. */
int64_t ns_of(const struct merged *merged, const char *list, const char *key, const char *text,
              const char *time_key);
