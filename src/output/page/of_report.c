#include "output/page/of_report.h"

#include "analysis/summary/run_shares.h"
#include "output/common/last_seen.h"
#include "output/common/sentences.h"
#include "output/page/names.h"

static json_t *worded(const struct run_summary *summary,
                      void (*put)(const struct run_summary *, struct buffer *))
{
    SCOPED(buffer) text = {0};
    put(summary, &text);
    return json_from_text(buffer_text(&text));
}

static json_t *describe_last_seen(const struct live_summary *live)
{
    SCOPED(pool) pool = {0};
    SCOPED(array) rows = last_seen_rows(live, MAX_LAST_SEEN_ROWS, &pool);
    json_t *list = json_array();
    ARRAY_EACH (const struct last_seen, row, &rows) {
        const char *const cells[] = {row->ranks, row->doing,  row->peers,
                                     row->tags,  row->time_s, row->mpi_percent};
        json_array_append_new(list, json_pack("{sI so}", "first",
                                              (json_int_t)(row->first - live->threads.rows),
                                              "cells", json_from_texts(cells, COUNT_OF(cells))));
    }
    return list;
}

json_t *describe_report(const struct run_summary *summary)
{
    /* clang-format off */
    return json_pack(
        "{s{sf sf sf sf sf} s{so so so so so} so}",
        "shares", "calling_s", summary_calling_seconds(summary),
            "threads_s", summary_thread_seconds(summary),
            "watched_s", summary_watched_seconds(summary), "mpi", summary_mpi_share(summary),
            "traced", summary_traced_share(summary),
        "sentences", "programs", worded(summary, put_programs),
            "threads", worded(summary, put_threads_per_rank),
            "waiting", worded(summary, put_waiting),
            "preamble", worded(summary, report_preamble), "links", worded(summary, put_links),
        "last_seen", describe_last_seen(&summary->live));
    /* clang-format on */
}
