/* An input of the fuzzer describes a run's folder, as parts with a separator before each.
 *
 * A part is a byte that names a file, a byte that says what to do to it, and a body. The target
 * compresses and checksums what it is told to, so that mutations reach the code behind the checks.
 */
#pragma once

#include "trace/run.h"

#define SEPARATOR "\xff<>\xfe"
#define SEPARATOR_BYTES (sizeof SEPARATOR - 1)
#define MAX_FUZZED_RANKS 3

enum {
    FILE_MARKER,
    FILE_SYMBOLS,
    FILE_CLOCKS,
    FILE_SUMMARY,
    FIRST_RANK_FILE,
};

enum {
    FILE_STREAM,
    FILE_LIVE,
    FILE_TAIL,
    RANK_FILES,
    FILES = FIRST_RANK_FILE + MAX_FUZZED_RANKS * RANK_FILES
};

enum form {
    FORM_BYTES, /* Appended as they are. */
    FORM_BLOCK, /* A struct block and its payload, packed and appended. */
    FORM_POKE,  /* Four bytes of offset, and bytes to be written there once the rest is. */
    FORM_SEAL,  /* What was appended becomes a tail's copy, or a live file's outbox. */
    FORMS
};

static inline struct path path_of_file(const struct run *run, unsigned file)
{
    static const char *const of_run[] = {RUN_MARKER, RUN_SYMBOLS, RUN_CLOCKS, RUN_SUMMARY_JSON};
    static const char *const of_rank[] = {RANK_STREAM, RANK_LIVE, RANK_TAIL};
    if (file < FIRST_RANK_FILE)
        return run_file(run, of_run[file]);
    file -= FIRST_RANK_FILE;
    return run_rank_file(run, file / RANK_FILES, of_rank[file % RANK_FILES]);
}
