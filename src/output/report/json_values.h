/* Objects made from a list of keys and a list of values, in few words. */
#pragma once

#include "output/report/json_parts.h"

static inline json_t *json_from_count(uint64_t value)
{
    return json_integer((json_int_t)value);
}

static inline json_t *json_count_if(bool known, uint64_t value)
{
    return known ? json_from_count(value) : json_null();
}

static inline json_t *json_seconds_if(bool known, uint64_t ns)
{
    return known ? json_from_ns((double)ns) : json_null();
}

/* Consumes the values. NULL stands for null. */
json_t *json_array_of(json_t *const *values, size_t length);

#define VALUES(...)                                                                                \
    json_array_of((json_t *const[]){__VA_ARGS__},                                                  \
                  sizeof((json_t *[]){__VA_ARGS__}) / sizeof(json_t *))
#define NS(value) json_from_ns((double)(value))

/* Pairs keys with values, which it consumes. Keys without a value are null. Spaces separate the
 * keys, and "a.b" is one within another. */
json_t *json_object_of(const char *keys, json_t *values);
