/* Sets of small numbers, such as ranks or cores, written as "0-3,8". */
#pragma once

#include "util/array.h"
#include "util/buffer.h"

struct range {
    uint32_t first, last;
};

/* A set is an array of ranges, in order, that do not touch. */
#define RANGES_EMPTY ARRAY_OF(struct range)

/* Quickest when numbers come in rising order. */
void ranges_add(struct array *set, uint32_t first, uint32_t last);

/* Adds what the text lists. Also takes "0..3 8" and "[0-3, 8]". False if it is no such list. */
bool ranges_parse(struct array *set, const char *text);

/* Appends the set as text. Past `most` ranges it writes "..."; zero means all. */
void ranges_format(const struct array *set, size_t most, struct buffer *text);

uint64_t ranges_count(const struct array *set);
bool ranges_have(const struct array *set, uint64_t number);
bool ranges_include(const struct array *set, const struct array *subset);
