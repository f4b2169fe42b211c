/* A rank's resident memory over the chosen time. */
#pragma once

#include "output/export/export.h"

/* Visits the readings in order. The last one before the window comes as if made at its start. */
void readings_walk(const struct export *export, const struct rank *rank,
                   void (*visit)(void *context, int64_t ns, uint64_t bytes), void *context);
