/* The text of the summary's `deadlock` and `live`. Each appends nothing if it has nothing to say.
 */
#pragma once

#include "output/report/json.h"

/* The deadlock, and the collectives that some ranks have not reached. */
void report_hang(const json_t *summary, struct buffer *out);

/* How much of the run went into calls that never returned, if that is worth saying. */
void report_unreturned(const json_t *summary, struct buffer *out);

/* Where the ranks are, in groups. */
void report_current_calls(const json_t *summary, size_t max_rows, struct buffer *out);

/* The activities and regions of the last few seconds. */
void report_recent(const json_t *summary, size_t max_rows, struct buffer *out);
