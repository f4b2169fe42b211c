/* Plays the scripts of all workers together.
 *
 * Workers talk in rounds, and a round costs as much as playing some hundreds of calls. So workers
 * with few ranks hand their scripts to one that plays for them all. */
#pragma once

#include "query/replay/script.h"

/* Of so many workers, the first plays. */
uint32_t playback_group(const struct worker *worker);

/* Collective. Opens `shifts` with what this worker's scripts have reported. Failures go to the
 * worker. */
void playback_run(struct scripts *scripts, struct worker *worker, struct pages *shifts);
