/* The options --ranks, --from and --to, with which a command is given a part of a run. */
#pragma once

#include "cli/command.h"
#include "query/prune.h"

/* Goes into a command's array of options. */
/* clang-format off */
#define SELECTION_OPTIONS \
    {"ranks", "LIST", "Only these ranks, such as 0-3,8."}, \
    {"from", "TIME", "Only from this time of the run, such as 1.5s."}, \
    {"to", "TIME", "Only up to this time, such as 200ms or 1:30:00."}
/* clang-format on */

#define SELECTION_USAGE "[--ranks LIST] [--from TIME] [--to TIME]"

struct selection {
    struct array ranks;   /* A set, as in util/ranges.h. Empty without --ranks. */
    struct window window; /* WHOLE_TIME without --from and --to. */
    bool all_ranks;       /* `--ranks all`, which leaves `ranks` empty too. */
};

/* `options` points at the first of SELECTION_OPTIONS, after parse_arguments. Exits after wrong
 * usage. */
struct selection selection_parse(const struct command *command, const struct option *options);
void selection_free(struct selection *selection);

/* Whether any of the options was given. Ask before selection_fit. */
bool selection_is_given(const struct selection *selection);

/* Chooses every rank of the run if none is chosen. Fails if the run lacks a chosen rank, or ends
 * before --from. */
int selection_fit(struct selection *selection, const struct run *run,
                  const struct run_summary *summary, struct error *error);
