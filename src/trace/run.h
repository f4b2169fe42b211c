/* A run's folder, and the names of the files in it. */
#pragma once

#include "trace/record.h"
#include "util/files.h"

#define RUN_MARKER "run"
#define RUN_RANKS "ranks"
#define RUN_HANDSHAKE "verdict"
#define RUN_WARNED "warned"
#define RUN_CLOCKS "clocks"
#define RUN_SYMBOLS "symbols"
#define RUN_SUMMARY_JSON "summary.json"
#define RUN_SUMMARY_TEXT "summary.txt"
#define RUN_ANALYSED "analysed"
#define RUN_PRUNED "pruned" /* Its contents say what was kept. */
#define RUN_FILES                                                                                  \
    RUN_MARKER, RUN_RANKS, RUN_HANDSHAKE, RUN_WARNED, RUN_CLOCKS, RUN_SYMBOLS, RUN_SUMMARY_JSON,   \
        RUN_SUMMARY_TEXT, RUN_ANALYSED, RUN_PRUNED

#define RANK_STREAM "stream"
#define RANK_LIVE "live"
#define RANK_TAIL "tail"
#define RANK_THINNED "thinned" /* Becomes the stream once it is complete. */

#define RANKS_PER_FOLDER 1000U
#define MAX_RANKS (UINT32_C(1) << 24)

struct run {
    struct path folder;
    uint32_t ranks;
    const struct table *numbering;        /* All ranks' descriptions of MPE ids, once known. */
    uint64_t max_scratch_bytes;           /* For each worker of a merge. Zero is no limit. */
    bool read_only;                       /* Nothing may be written into the folder. */
    const struct thinned_events *thinned; /* See reader.h. NULL to read all events. */
    struct rank_views *views; /* See reader.h. NULL to read what there is at each opening. */
};

/* The contents of the marker, which makes a folder a run and tells whose it is. */
struct path run_marker_text(uint32_t ranks, const char *job_key);

/* Takes the folder, or any of the run's files. */
int run_open(struct run *run, const char *folder, struct error *error);

struct path run_file(const struct run *run, const char *name);
struct path run_rank_folder(const struct run *run, uint32_t rank);
struct path run_rank_file(const struct run *run, uint32_t rank, const char *extension);
