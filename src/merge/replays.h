/* Adds to a summary what only replays can tell: the savings of its findings, which are bounds until
 * then, and serialisation and transfer. */
#pragma once

#include "merge/merge.h"

/* Each changes the summary in memory, and leaves out the replays that would take too long: for a
 * job that is ending, for a reader at a terminal, and for one who asked for a merge. For the last
 * two, that depends only on the summary and the number of workers. */
merge_refiner replay_in_job, replay_if_quick, replay_in_merge;
