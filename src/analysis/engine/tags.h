/* Tags of the records that the analysis exchanges, and stores in a run's `clocks` and `symbols`.
 * They follow those of trace/schema.h, and must keep their values too. */
#pragma once

enum analysis_tag {
    RECORD_SYMBOL = 64,
    RECORD_TIMELINE,
    RECORD_DOMAIN,
    RECORD_KNOT,
    RECORD_DOMAIN_RANKS,
    RECORD_DESCRIPTION,
    RECORD_MODULE_NOTE,
    RECORD_SOURCE_STAMP,

    /* Never stored. */
    RECORD_WARNING = 128,
    RECORD_PROFILE_ROW,
    RECORD_RANK_ROW,
    RECORD_WANTED_MODULE,
    RECORD_WANTED_SYMBOL,
    RECORD_CLOCK_EVIDENCE,
    RECORD_ANCHOR,
    RECORD_BOUND,
    RECORD_COUNTS,
    RECORD_PAIR,
    RECORD_NOTE,
    RECORD_CONTEXT,
    RECORD_CALLER,
    RECORD_RANK_TIMES,
    RECORD_TRIAL,
};
