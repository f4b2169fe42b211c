/* The time and the waiting of a selection by source line, with the text of those lines. */
#pragma once

#include "query/selection.h"
#include "query/source_file.h"

struct source_question {
    const char *function, *function_file; /* Without a function, those that take most time. */
    const char *folder;                   /* As for source_file_open. */
    bool shows_changed;
    size_t whole_functions; /* Unless zero, so many are shown as if each had been asked for. */
};

struct line_times {
    double total_s, self_s, mpi_s, wait_s;
};

struct source_line {
    int64_t line;
    struct line_times times;
    const char *text; /* NULL if the file is missing, or may not be the one that was built. */
};

/* The lines that one function has in one file. */
struct source_listing {
    struct code_place code; /* Its line is unknown if the function begins in another file. */
    const char *module;
    const char *path; /* Where the file was found, or NULL. */
    enum source_state state;
    const char *state_name;
    struct line_times times;
    double lineless_s;                 /* The part of its total whose line is not known. */
    LIST_OF(struct source_line) lines; /* Those with time, and a few around them, in order. */
};

struct source_lines {
    struct selection_summary selection;
    LIST_OF(struct source_listing) listings;
    int64_t more_listings; /* Of other functions that have lines. */
};

/* `trace` is NULL for a run without events. The answer lies in the merged run's arena. */
int source_lines_find(const struct selection *selection, struct analysed *trace,
                      const struct source_question *question, struct source_lines *answer,
                      struct error *error);
