/* Sends the calls of MPI's functions to an adapter's wrappers.
 *
 * Each function's entry in its library's symbol table is made to name the wrapper. So whoever looks
 * it up from then on finds that: the loader, dlsym with any handle, a plugin with RTLD_DEEPBIND.
 * The addresses that the loader has stored already are replaced. No name is added, so a function
 * that the library lacks still does not exist.
 *
 * These are for loaded_hold_settled. */
#pragma once

#include "core/loader/patch.h"
#include "wrappers/hooks.h"

bool is_redirected(const struct link_map *library, const struct hooks *hooks);

/* An adapter names no library, since those of a family go by many names. Its references to MPI are
 * weak, and are bound here. This must come before the library is redirected. */
void bind_adapter(struct patch *patch, const struct link_map *adapter,
                  const struct link_map *library);

/* Also the functions of a PMPI tool that stands ahead of the library, so that the adapter sees the
 * program's calls and not the tool's. Called again, it takes in bindings that were loaded since. */
void redirect(struct patch *patch, const struct link_map *adapter, const struct link_map *library,
              const struct hooks *hooks);
