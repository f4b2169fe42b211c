/* The subcommands of `mpiprof`, and how their arguments are read. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    EXIT_USAGE = 2,
    EXIT_REGRESSION = 3,
};

/* The option `--NAME VALUE` or `--NAME=VALUE`. Without a placeholder, just `--NAME`. */
struct option {
    const char *name, *placeholder, *help;
    const char *value; /* The default, until the option is given. */
    char letter;       /* For `-X VALUE`, or zero. */
    bool only_once;
    bool is_verbatim; /* A path or a name. Other values lose the blanks and quotes around them. */
    unsigned uses;
    size_t operands_before; /* Of its latest use. */
    /* If set, it gets each value as it is read, and may change it. */
    void (*take)(const struct option *option, char *value);
};

#define MAX_OPTIONS 32

/* The manual page is made from what --help prints of these, and tests run the examples. Each list
 * ends with NULL. */
struct command {
    const char *name, *usage, *purpose;
    int (*run)(char **operands); /* Once the options are filled in. Returns the exit status. */
    const char *details;
    const char *examples[5];
    const char *operands[3]; /* Their names, for messages. */
    struct option *options[MAX_OPTIONS];
    bool takes_rest;       /* Everything from the last operand on belongs to another program. */
    bool last_is_optional; /* Of the operands. It is then NULL. */
    bool last_repeats;     /* Any number more may follow. */
    void (*add_options)(struct command *command); /* These two may be NULL. */
    void (*print_lists)(void);                    /* More help, after the options. */
};

extern const struct command run_command, report_command, view_command, doctor_command, dump_command,
    backtrace_command, whatif_command, diff_command, prune_command, export_command, merge_command,
    top_command, status_command, tree_command, source_command, scale_command;

/* Reads the words after the command's name, which end with NULL, and runs it. Exits after --help,
 * and after wrong usage. */
int command_run(const struct command *command, char **words);

bool asks_for_help(const char *word);

/* The rest is for the command that runs. */

/* A paragraph of --help follows an empty line. A list is a heading that ends in a colon, and its
 * items. man/generate.py reads this layout. */
void help_paragraph(const char *text);
void help_item(const char *term, const char *text);

/* Says what is wrong, and how the command is used, and exits. */
_Noreturn void usage_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The same for an option whose value is not what it should be, such as "a whole number". */
_Noreturn void refuse_value(const struct option *option, const char *expected);

/* The names that a word may be. NULL past the last. */
typedef const char *choices(size_t index);

/* The index of the word, as typed_is compares. Otherwise exits, and names the closest or all of
 * them. `what` is the option or operand that the word was given for. */
size_t choose(const char *what, const char *word, choices *name_at);

extern struct option format_option;
#define FORMAT_USAGE "[--format text|json]"

/* Whether that option says json rather than text. Exits if it says neither. */
bool wants_json(void);
