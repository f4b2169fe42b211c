/* Sentences and tables that come out as plain text or as GitHub's Markdown. */
#pragma once

#include "output/common/grid.h"

#define LONG_NAME 60 /* Characters. A longer one is worth abbreviating. */

struct prose {
    struct buffer *out;
    bool is_markdown;
    struct pool pool;
};

/* Text from a user or a run, such as a name or a path. It must not reach a sentence or a cell in
 * any other way, since Markdown would act on what it holds. */
const char *prose_name(struct prose *prose, const char *name);

void prose_sentence(struct prose *prose, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Begins a group of sentences. */
void prose_gap(struct prose *prose);

/* The first row has the titles. Frees the grid. */
void prose_table(struct prose *prose, struct grid *grid);
