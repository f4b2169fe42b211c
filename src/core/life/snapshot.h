/* Brings the run's folder up to date with a rank that is running: its stream, and its tail. */
#pragma once

#include "util/common.h"

/* Nothing is written until the run has started. */
void snapshot_start(uint64_t start_ticks);

/* For the flush thread. `due` is false for an extra write between the periodic ones. */
void snapshot_write(bool due, bool exiting);

/* Ends the stream, once every thread and the flush thread have finished. */
void snapshot_seal(uint64_t end_ticks);
