/* The summary as text, from its JSON: the answer in sentences first, and then the evidence. */
#pragma once

#include "report/json.h"

/* The brief form is about one screen. It names `folder` as the place to find more. */
void report_brief(const json_t *summary, const char *folder, struct buffer *out);
void report_full(const json_t *summary, struct buffer *out);
