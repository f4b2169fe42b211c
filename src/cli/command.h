/* The subcommands of `mpiprof`, and what they share. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "util/buffer.h"

enum {
    EXIT_USAGE = 2,
    EXIT_REGRESSION = 3,
};

struct command {
    const char *name, *arguments, *purpose;
    void (*print_help)(FILE *out);           /* What follows the usage line. */
    int (*run)(int count, char **arguments); /* The arguments after its name. */
};

extern const struct command run_command, report_command, dump_command, merge_command,
    backtrace_command, whatif_command, diff_command, prune_command, export_command;
extern const struct command top_command, status_command, view_command;

/* Says what is wrong, and how the command is used. Returns EXIT_USAGE. */
int usage_error(const struct command *command, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

void print_command_help(const struct command *command, FILE *out);

/* The option `--NAME VALUE` or `--NAME=VALUE`. */
struct option {
    const char *name;
    const char *value; /* Stays as it was if the option is not given. */
    unsigned uses;
    char letter; /* For `-X VALUE`, or zero. */
};

struct syntax {
    struct option *options;
    size_t option_count;
    const char *const *operands; /* Their names, for messages. Ends with NULL. */
    bool takes_rest; /* Everything from the last operand on belongs to another program. */
};

/* Fills in the options, and moves the operands to the front of `arguments`, followed by NULL.
 * Exits after --help, and after wrong usage. */
void parse_arguments(const struct command *command, const struct syntax *syntax, int count,
                     char **arguments);

/* Exits if the option was given more than once. */
void refuse_repeats(const struct command *command, const struct option *option);

/* Whether the option --format says json rather than text. Exits if it says neither. */
bool wants_json(const struct command *command, const struct option *format);

/* Writes to standard output: as JSON, or as `to_text` words it. */
void print_answer(const json_t *answer, bool json,
                  void (*to_text)(const json_t *, struct buffer *));

/* Flushes standard output. The exit status: that of a failure if something could not be written. */
int finish_output(void);
