/* Writes the page of `mpiprof view`: src/viewer, and a run's data at several levels of detail.
 *
 * Memory does not grow with the number of events. docs/viewer.md describes the data. */
#pragma once

#include "query/backtrace.h"
#include "query/selection.h"

struct page_request {
    uint64_t max_bytes;   /* At least 512 KiB. */
    const char *path;     /* "-" is standard output. */
    bool path_is_default; /* The user did not name it, so it may replace only an earlier page. */
    bool has_source;
    const char *source_folder;             /* As for source_file_open. */
    const struct backtrace_request *event; /* The page opens on it. May be NULL. */
};

struct page_result {
    uint64_t bytes;
    double detailed_share; /* Of the page's time, from 0 to 1. */
};

/* A failure leaves any earlier file as it was. */
int page_write(const struct selection *selection, const struct page_request *request,
               struct page_result *result, struct error *error);

/* The viewer's HTML, before and after the data. src/viewer/embed.py makes them. */
extern const char page_head[], page_tail[];
