/* Which tables the text report has, and their columns. tables.c lays them out. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Those up to SITE are text, and go first in a table. */
enum style {
    TEXT,
    FUNCTION,
    RANKS,
    CALLERS,
    SITE,
    COUNT,
    PLAIN,
    REAL,
    SECONDS,
    AVERAGE,
    SHARE,
    PERCENT,
    BYTES,
    RATE,
    SPREAD
};

struct column {
    const char *title, *key;
    enum style style;
    bool gives_way; /* It is left out where names would otherwise be cut. */
};

struct report_table {
    const char *list;
    struct column columns[12];
    size_t brief_rows;
    size_t min_rows; /* With fewer, it would only repeat what is said elsewhere. */

    /* If set, rows with too little of this are left out. */
    const char *time_key;
    double min_brief_share;
    bool is_whole_in_full; /* The full report keeps those rows, for their counts. */

    bool is_of_watched_time; /* Its shares are like the headline's. See output/report/run_shares.h.
                              */
};

/* In the report's order. Ends with a row of zeros. */
extern const struct report_table report_table_list[];
