#include "cli/command.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/help.h"
#include "cli/output.h"
#include "util/files.h"
#include "util/suggestion.h"

int usage_error(const struct command *command, const char *format, ...)
{
    char problem[1024];
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    const bool asks = length > 0 && (size_t)length < sizeof problem && problem[length - 1] == '?';
    complain("%s%s", problem, asks ? "" : ".");
    fprintf(stderr, "Usage: mpiprof %s %s\n", command->name, command->arguments);
    return EXIT_USAGE;
}

static bool is_option(const struct option *option, const char *word)
{
    if (word[1] != '-')
        return word[1] == option->letter && !word[2];
    return strcmp(option->name, word + 2) == 0;
}

static int refuse_option(const struct command *command, const struct syntax *syntax,
                         const char *word)
{
    struct suggestion suggestion = {word + strspn(word, "-")};
    for (size_t i = 0; i < syntax->option_count; i++)
        suggestion_consider(&suggestion, syntax->options[i].name);
    suggestion_consider(&suggestion, "help");
    if (suggestion.best)
        return usage_error(command, "%s is not an option of `mpiprof %s`. Did you mean --%s?", word,
                           command->name, suggestion.best);
    return usage_error(command, "%s is not an option of `mpiprof %s`; --help lists them%s", word,
                       command->name,
                       syntax->takes_rest ? ". A launcher's options go before `mpiprof`, as in "
                                            "`mpirun -n 2 mpiprof run ./app`"
                                          : "");
}

/* Returns how many arguments the option took. */
static int take_option(const struct command *command, const struct syntax *syntax, char **arguments)
{
    const char *word = arguments[0];
    if (asks_for_help(word)) {
        print_command_help(command, syntax);
        exit(finish_output());
    }
    const size_t length = strcspn(word, "=");
    const struct path name = path_format("%.*s", (int)length, word);
    for (size_t i = 0; i < syntax->option_count; i++) {
        struct option *option = &syntax->options[i];
        if (length < 2 || !is_option(option, name.text))
            continue;
        option->uses++;
        if (!option->placeholder && word[length])
            exit(usage_error(command, "%s takes no value", name.text));
        if (!option->placeholder)
            return 1;
        option->value = word[length] ? word + length + 1 : arguments[1];
        if (!option->value)
            exit(usage_error(command, "%s needs a value", word));
        return word[length] ? 1 : 2;
    }
    exit(refuse_option(command, syntax, name.text));
}

void parse_arguments(const struct command *command, const struct syntax *syntax, int count,
                     char **arguments)
{
    int wanted = 0;
    while (syntax->operands[wanted])
        wanted++;
    int found = 0;
    bool options_over = false;
    for (int next = 0; next < count;) {
        char *word = arguments[next];
        if (!options_over && strcmp(word, "--") == 0) {
            options_over = true;
            next++;
        } else if (!options_over && word[0] == '-' && word[1]) {
            const int taken = take_option(command, syntax, &arguments[next]);
            next += taken;
            if (taken == 2 && next == count && !found && syntax->takes_rest)
                exit(usage_error(command, "%s is missing, since '%s' is the value of %s",
                                 syntax->operands[0], arguments[next - 1], word));
        } else if (found < wanted || syntax->takes_rest) {
            arguments[found++] = arguments[next++];
            options_over |= syntax->takes_rest && found == wanted;
        } else {
            exit(usage_error(command, "'%s' is one argument too many", word));
        }
    }
    if (found < wanted)
        exit(usage_error(command, "%s is missing", syntax->operands[found]));
    arguments[found] = NULL;
}

void refuse_repeats(const struct command *command, const struct option *option)
{
    if (option->uses > 1)
        exit(usage_error(command, "--%s is given more than once", option->name));
}

size_t choose(const struct command *command, const char *what, const char *word, choices *name_at)
{
    struct suggestion suggestion = {word ? word : ""};
    size_t count = 0;
    for (; name_at(count); count++) {
        if (strcasecmp(name_at(count), suggestion.typed) == 0)
            return count;
        suggestion_consider(&suggestion, name_at(count));
    }
    struct buffer names = {0};
    buffer_format(&names, "%s", count > 2 ? "one of " : "");
    for (size_t i = 0; i < count; i++)
        buffer_format(&names, "%s%s", !i ? "" : count > 2 ? ", " : " or ", name_at(i));
    if (!word)
        usage_error(command, "%s is missing; it is %s", what, buffer_text(&names));
    else if (suggestion.best)
        usage_error(command, "%s: '%s' is not known. Did you mean %s?", what, word,
                    suggestion.best);
    else
        usage_error(command, "%s: '%s' is not %s", what, word, buffer_text(&names));
    buffer_free(&names);
    exit(EXIT_USAGE);
}

static const char *format_name(size_t index)
{
    static const char *const names[] = {"text", "json", NULL};
    return names[index];
}

bool wants_json(const struct command *command, const struct option *format)
{
    return choose(command, "--format", format->value, format_name) == 1;
}
