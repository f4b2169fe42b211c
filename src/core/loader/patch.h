/* Changes words of loaded objects, also those that the loader has made read-only. */
#pragma once

#include "core/loader/dynamic.h"
#include "core/loader/mappings.h"
#include "util/error.h"
#include "util/table.h"

/* Starts as zeros. The objects must be relocated already, and stay loaded until patch_finish. */
struct patch {
    struct mappings mappings;
    struct table opened; /* The struct mapping of each that was made writable. */
    struct error error;
};

/* Stores the word in one piece, so other threads may be using it. */
void patch_word(struct patch *patch, const uintptr_t *place, uintptr_t value);

/* Protects the pages again. Fails if any word could not be stored. */
int patch_finish(struct patch *patch, struct error *error);

/* Makes this one library call `replacement` for `name`. The rest of the process is untouched. */
void patch_import(struct patch *patch, const struct link_map *library, const char *name,
                  void *replacement);
