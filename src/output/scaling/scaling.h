/* A scaling study as text, as JSON, and as a page with plots that needs no other file. */
#pragma once

#include "query/scaling/study.h"

void scaling_as_text(const struct study *study, struct buffer *out);
void scaling_as_json(const struct study *study, struct buffer *out);
void scaling_as_page(const struct study *study, struct buffer *out);
