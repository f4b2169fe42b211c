/* Changes what a library that we loaded for ourselves calls. */
#pragma once

#include <link.h>

/* Makes this one library call `replacement` for `name`. The rest of the process is untouched. */
void redirect_import(const struct link_map *library, const char *name, void *replacement);
