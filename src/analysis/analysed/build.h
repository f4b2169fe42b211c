/* Runs the analysis with all its edges kept, on threads, and writes the analysed trace. */
#pragma once

#include "analysis/analysed/contents.h"

/* Appends the blocks to the trace's file, and fills in its lists. Failures go to its error. */
void analysed_build(struct analysed *trace);

/* Collective. The same for an empty part, which gets this worker's ranks. */
void analysed_build_part(struct analysed *part, struct exchange *exchange);
