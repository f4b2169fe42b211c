/* Finds the name that a mistyped word was meant to be. */
#pragma once

#include <stddef.h>

struct suggestion {
    const char *typed;
    const char *best; /* NULL while no name is close. Of equally close ones, the first. */
    size_t distance;
};

/* A name is close if a slip or two turn it into what was typed, or if one begins with the other.
 * Case does not count, nor does a hyphen for an underscore. */
void suggestion_consider(struct suggestion *suggestion, const char *name);
