/* The summary as text, from its JSON: the answer in sentences first, and then the evidence. */
#pragma once

#include "output/report/json.h"

/* The brief form is about one screen. It names `folder` as the place to find more. */
void report_brief(const json_t *summary, const char *folder, struct buffer *out);
void report_full(const json_t *summary, struct buffer *out);

/* The parts that the page shows too. The preamble is what must be known before any figure: a hang,
 * calls that have not returned, pauses. */
void report_preamble(const json_t *summary, struct buffer *out);
void put_programs(const json_t *summary, struct buffer *line);
void put_links(const json_t *summary, struct buffer *line);
