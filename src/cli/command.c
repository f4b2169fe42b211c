#include "cli/command.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/output.h"
#include "util/files.h"
#include "util/suggestion.h"
#include "util/text.h"
#include "util/typed.h"

#define WIDTH 80
#define TERM_WIDTH 22
#define ITEM_INDENT (2 + TERM_WIDTH + 2)

struct option format_option = {"format", "text|json", "The form of the answer.", "text"};

static struct command running;

void usage_error(const char *format, ...)
{
    char problem[1024];
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    const bool asks = length > 0 && (size_t)length < sizeof problem && problem[length - 1] == '?';
    complain("%s%s", problem, asks ? "" : ".");
    fprintf(stderr, "Usage: mpiprof %s %s\n", running.name, running.usage);
    exit(EXIT_USAGE);
}

void refuse_value(const struct option *option, const char *expected)
{
    usage_error("--%s: '%s' is not %s", option->name, option->value, expected);
}

bool asks_for_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static void print_wrapped(const char *text, size_t indent)
{
    SCOPED(buffer) lines = {0};
    text_wrap(text, WIDTH - indent, WIDTH - indent, indent, &lines);
    fputs(buffer_text(&lines), stdout);
}

void help_paragraph(const char *text)
{
    putchar('\n');
    print_wrapped(text, 0);
}

void help_item(const char *term, const char *text)
{
    printf("  %-*s  ", TERM_WIDTH, term);
    print_wrapped(text, ITEM_INDENT);
}

static void print_option(const struct option *option)
{
    const char letter[] = {'-', option->letter, ',', ' ', '\0'};
    const bool has_default = option->value && !option->uses;
    const struct path term =
        path_format("%s--%s%s%s", option->letter ? letter : "", option->name,
                    option->placeholder ? " " : "", option->placeholder ? option->placeholder : "");
    help_item(term.text, has_default
                             ? path_format("%s Default: %s.", option->help, option->value).text
                             : option->help);
}

static void print_help(void)
{
    printf("Usage: mpiprof %s %s\n", running.name, running.usage);
    help_paragraph(path_format("%s. %s", running.purpose, running.details).text);
    if (*running.options)
        help_paragraph("Options:");
    for (struct option **option = running.options; *option; option++)
        print_option(*option);
    if (running.print_lists)
        running.print_lists();
    help_paragraph("Examples:");
    for (const char **example = running.examples; *example; example++)
        printf("  %s\n", *example);
}

static bool is_option(const struct option *option, const char *word)
{
    if (word[1] != '-')
        return word[1] == option->letter && !word[2];
    return strcmp(option->name, word + 2) == 0;
}

static _Noreturn void refuse_option(const char *word)
{
    struct suggestion suggestion = {word + strspn(word, "-")};
    for (struct option **option = running.options; *option; option++)
        suggestion_consider(&suggestion, (*option)->name);
    suggestion_consider(&suggestion, "help");
    if (suggestion.best)
        usage_error("%s is not an option of `mpiprof %s`. Did you mean --%s?", word, running.name,
                    suggestion.best);
    usage_error("%s is not an option of `mpiprof %s`; --help lists them%s", word, running.name,
                running.takes_rest ? ". A launcher's options go before `mpiprof`, as in "
                                     "`mpirun -n 2 mpiprof run ./app`"
                                   : "");
}

/* Returns how many words the option took. */
static int take_option(char **words, size_t operands_before)
{
    const char *word = words[0];
    if (asks_for_help(word)) {
        print_help();
        exit(finish_output());
    }
    const size_t length = strcspn(word, "=");
    const struct path name = path_format("%.*s", (int)length, word);
    struct option **found = running.options;
    while (*found && (length < 2 || !is_option(*found, name.text)))
        found++;
    struct option *option = *found;
    if (!option)
        refuse_option(name.text);
    if (option->uses++ && option->only_once)
        usage_error("--%s is given more than once", option->name);
    option->operands_before = operands_before;
    if (!option->placeholder && word[length])
        usage_error("%s takes no value", name.text);
    if (!option->placeholder)
        return 1;
    char *value = word[length] ? words[0] + length + 1 : words[1];
    if (!value)
        usage_error("%s needs a value", word);
    option->value = option->is_verbatim ? value : typed_unwrap(value);
    if (option->take)
        option->take(option, value);
    return word[length] ? 1 : 2;
}

/* The operands move to the front of the words. */
int command_run(const struct command *command, char **words)
{
    running = *command;
    if (running.add_options)
        running.add_options(&running);
    const char *const *wanted = running.operands;
    size_t found = 0;
    bool options_over = false;
    for (char **next = words, *word; (word = *next);) {
        if (!options_over && strcmp(word, "--") == 0) {
            options_over = true;
            next++;
        } else if (!options_over && word[0] == '-' && word[1]) {
            const int taken = take_option(next, found);
            next += taken;
            if (taken == 2 && !*next && !found && running.takes_rest)
                usage_error("%s is missing, since '%s' is the value of %s", *wanted, next[-1],
                            word);
        } else if (*wanted || running.takes_rest || running.last_repeats) {
            words[found++] = *next++;
            wanted += *wanted != NULL;
            options_over |= running.takes_rest && !*wanted;
        } else {
            usage_error("'%s' is one argument too many", word);
        }
    }
    if (*wanted && (wanted[1] || !running.last_is_optional))
        usage_error("%s is missing", *wanted);
    words[found] = NULL;
    return running.run(words);
}

size_t choose(const char *what, const char *word, choices *name_at)
{
    struct suggestion suggestion = {word ? word : ""};
    size_t count = 0;
    for (; name_at(count); count++) {
        if (typed_is(suggestion.typed, name_at(count)))
            return count;
        suggestion_consider(&suggestion, name_at(count));
    }
    struct path names = path_format("%s", count > 2 ? "one of " : "");
    for (size_t i = 0; i < count; i++)
        names = path_format("%s%s%s", names.text, !i ? "" : count > 2 ? ", " : " or ", name_at(i));
    if (!word)
        usage_error("%s is missing; it is %s", what, names.text);
    if (suggestion.best)
        usage_error("%s: '%s' is not known. Did you mean %s?", what, word, suggestion.best);
    usage_error("%s: '%s' is not %s", what, word, names.text);
}

static const char *format_name(size_t index)
{
    static const char *const names[] = {"text", "json", NULL};
    return names[index];
}

bool wants_json(void)
{
    return choose("--format", format_option.value, format_name) == 1;
}
