/* Finds the region, function or MPI call that a user means, from any form in which an output shows
 * its name: shortened, cut in the middle, with escapes, or followed by "(file.c:12)". */
#pragma once

#include "analysis/summary/merged.h"

enum name_kind {
    NAME_OF_REGION = 1 << 0, /* Where names are equal, the earlier kind is meant. */
    NAME_OF_FUNCTION = 1 << 1,
    NAME_OF_CALL = 1 << 2,
    NAME_OF_CALLER = 1 << 3, /* As a wish: also the functions that no sample has found. */
    NAME_OF_LIBRARY = 1 << 4,
};

/* The texts last as long as the merged run. */
struct meaning {
    enum name_kind kind; /* Zero if nothing has that name. */
    const char *name;    /* In full, but without parameters if it stands for several overloads. */
    const char *file;    /* NULL unless that tells it from another function of its name. */
    const char *closest; /* If nothing has that name: a similar one, or NULL. */
};

/* Looks among these kinds. Fails, and lists them, if the text fits several equally well. */
int naming_find(struct merged *merged, unsigned kinds, const char *typed, struct meaning *meaning,
                struct error *error);

/* Adds a meaning's closest name to the error, if there is one. */
void naming_suggest(struct error *error, const char *closest);
