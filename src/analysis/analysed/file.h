/* The analysed trace as a file: a header, the blocks in any order, and then the lists of ranks,
 * locations and blocks. Only the build that wrote it reads it. */
#pragma once

#include "analysis/analysed/analysed.h"

/* Fills in the trace's lists and opens its file. False if none is stored that fits the run. */
bool analysed_file_load(struct analysed *trace);

struct analysed_draft {
    struct path path; /* Empty if the trace is not to be stored. */
    uint64_t fingerprint;
};

/* Between these two, blocks are appended to the trace's file and the lists are filled in. The file
 * stays open. */
void analysed_draft_open(struct analysed_draft *draft, struct analysed *trace);
void analysed_draft_close(const struct analysed_draft *draft, struct analysed *trace);
