/* Recognises the master of a farm: a rank that takes a request from whichever worker has one,
 * answers it with the next task, and dismisses no worker while tasks remain.
 *
 * The master's collectives divide a farm into rounds. */
#pragma once

#include "analysis/model/rank.h"
#include "analysis/model/rank_row.h"

/* All zero unless the thread that makes the most calls is a master. */
struct farm_row farm_of_rank(const struct run *run, const struct rank *rank);
