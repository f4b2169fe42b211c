/* The analysed trace as a file: a header, the blocks in any order, and then the lists of ranks,
 * locations and blocks. Only the build that wrote it reads it. */
#pragma once

#include "analysis/analysed/contents.h"

/* Fills in the trace's lists and opens its file. False if none is stored that fits the run. */
bool analysed_file_load(struct analysed *trace);

/* Between these two, blocks are appended to the trace's file and the lists are filled in. The file
 * stays open. The draft's path is empty if the trace is not to be stored. */
struct path analysed_draft_open(struct analysed *trace);
void analysed_draft_close(const struct path *draft, struct analysed *trace);
