/* The subcommands of `mpiprof`, and how their arguments are read. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    EXIT_USAGE = 2,
    EXIT_REGRESSION = 3,
};

/* The manual page is made from what --help prints of these, and tests run the examples. */
struct command {
    const char *name, *arguments, *purpose;
    int (*run)(int count, char **arguments); /* The arguments after its name. */
    const char *details;
    const char *examples[4];
    void (*print_lists)(void); /* More help, after the options. May be NULL. */
};

extern const struct command run_command, report_command, view_command, doctor_command, dump_command,
    backtrace_command, whatif_command, diff_command, prune_command, export_command, merge_command,
    top_command, status_command;

/* The option `--NAME VALUE` or `--NAME=VALUE`. Without a placeholder, just `--NAME`. */
struct option {
    const char *name, *placeholder, *help;
    const char *value; /* The default, until the option is given. */
    char letter;       /* For `-X VALUE`, or zero. */
    unsigned uses;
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

/* Says what is wrong, and how the command is used. Returns EXIT_USAGE. */
int usage_error(const struct command *command, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Exits if the option was given more than once. */
void refuse_repeats(const struct command *command, const struct option *option);

/* The names that a word may be. NULL past the last. */
typedef const char *choices(size_t index);

/* The index of the word, in any case. Otherwise exits, and names the closest or all of them.
 * `what` is the option or operand that the word was given for. */
size_t choose(const struct command *command, const char *what, const char *word, choices *name_at);

/* clang-format off */
#define FORMAT_OPTION {"format", "text|json", "The form of the answer.", "text"}
/* clang-format on */
#define FORMAT_USAGE "[--format text|json]"

/* Whether FORMAT_OPTION says json rather than text. Exits if it says neither. */
bool wants_json(const struct command *command, const struct option *format);
