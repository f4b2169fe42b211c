/* An output that gets its name only once it is whole. One can be open at a time. */
#pragma once

#include <stdio.h>

#include "util/files.h"

struct draft {
    const char *name;   /* For messages. */
    struct path path;   /* Empty for standard output, a pipe or a device, which have no draft. */
    struct path target; /* What it will replace. */
    mode_t mode;
    FILE *file; /* NULL for a folder. */
};

/* A file replaces any other of the user's, and a folder only an empty one. A link of the user's
 * stays, and what it points to is replaced. "-" is standard output.
 *
 * Until draft_close, a signal that would end the process only sets `deadline_ns` to zero. */
int draft_open(struct draft *draft, const char *target, bool is_folder, int64_t *deadline_ns,
               struct error *error);

/* Finds most of the reasons why that would fail for a file, ahead of the work. */
int draft_check(const char *target, struct error *error);

/* Gives the draft its name, or removes it if `error` is set or gets set. A signal that was held
 * back then takes its course. */
void draft_close(struct draft *draft, struct error *error);
