/* Changes words of loaded objects, also those that the loader has made read-only. */
#pragma once

#include "core/loader/dynamic.h"
#include "util/array.h"
#include "util/error.h"

/* Starts as zeros. The objects must be relocated already, and stay loaded until patch_finish. */
struct patch {
    struct array mappings;
    struct error error;
};

/* Stores the word in one piece, so other threads may be using it. */
void patch_word(struct patch *patch, const uintptr_t *place, uintptr_t value);

/* Protects the pages again. Fails if any word could not be stored. */
int patch_finish(struct patch *patch, struct error *error);

/* Makes this one library call `replacement` for `name`. The rest of the process is untouched. */
void patch_import(struct patch *patch, const struct link_map *library, const char *name,
                  void *replacement);
