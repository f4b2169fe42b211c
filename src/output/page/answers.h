/* What `mpiprof tree` and `mpiprof source` say of a page's selection, as their JSON. */
#pragma once

#include "output/page/blob_list.h"
#include "query/selection.h"

struct answers_request {
    uint64_t page_bytes; /* The most that the whole page may take. */
    bool has_source;
    const char *source_folder; /* As for source_file_open. */
};

/* Adds the tree, the tree with the insides of libraries, and if they are asked for, the source
 * lines. Each ends with a zero byte. In place of one that cannot be given stands {"error": why}. */
void answers_add(struct blob_list *list, const struct selection *selection, struct analysed *trace,
                 const struct answers_request *request);
