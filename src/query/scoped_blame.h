/* Blame for a part of a run. It takes the whole analysis once more, in memory. */
#pragma once

#include "query/selection.h"

enum blame_side {
    BLAME_FOR_SELECTION, /* The causes of the selection's waiting, wherever they lie. */
    BLAME_OF_RANKS,      /* All waiting that the chosen ranks caused, at any time. */
};

struct scoped_blame {
    blame_list functions;
    blame_path_list paths;
};

/* The rows lie in the merged run's arena. They are unknown if the run has no blame, or is a pruned
 * copy. For all of a run, its summary gives them if it can. */
int scoped_blame(const struct selection *selection, enum blame_side side,
                 struct scoped_blame *blame, struct error *error);
