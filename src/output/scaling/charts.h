/* The plots of a scaling study: time, speed-up, efficiency with its factors, and the parts. */
#pragma once

#include "query/scaling/study.h"

void put_charts(const struct study *study, struct arena *arena, struct buffer *out);
