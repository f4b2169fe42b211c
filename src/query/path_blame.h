/* Finds the call paths that the rows of blame are about. */
#pragma once

#include "query/call_paths.h"

/* What the nodes of such a tree start with. */
struct blamed_path {
    struct path_node path;
    double own_ns; /* Apart from waiting. */
    double caused_ns;
};

/* Adds each row's waiting to the paths that fit it. A row that none fits gets a path of its own. */
void path_blame_charge(struct call_paths *paths, blame_path_list blame);
