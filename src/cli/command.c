#include "cli/command.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "report/json.h"
#include "util/error.h"

int usage_error(const struct command *command, const char *format, ...)
{
    char problem[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    complain("%s.", problem);
    fprintf(stderr, "Usage: mpiprof %s %s\n", command->name, command->arguments);
    return EXIT_USAGE;
}

void print_command_help(const struct command *command, FILE *out)
{
    fprintf(out, "Usage: mpiprof %s %s\n\n%s.\n\n", command->name, command->arguments,
            command->purpose);
    command->print_help(out);
}

static bool is_option(const struct option *option, const char *word, size_t length)
{
    if (word[1] != '-')
        return length == 2 && word[1] == option->letter;
    return strlen(option->name) == length - 2 && strncmp(option->name, word + 2, length - 2) == 0;
}

/* Returns how many arguments the option took. */
static int take_option(const struct command *command, const struct syntax *syntax, char **arguments)
{
    const char *word = arguments[0];
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
        print_command_help(command, stdout);
        exit(finish_output());
    }
    size_t length = strcspn(word, "=");
    for (size_t i = 0; i < syntax->option_count; i++) {
        struct option *option = &syntax->options[i];
        if (!is_option(option, word, length))
            continue;
        option->value = word[length] ? word + length + 1 : arguments[1];
        option->uses++;
        if (!option->value)
            exit(usage_error(command, "%s needs a value", word));
        return word[length] ? 1 : 2;
    }
    exit(usage_error(command, "%.*s is not an option of `mpiprof %s`", (int)length, word,
                     command->name));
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
            next += take_option(command, syntax, &arguments[next]);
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

bool wants_json(const struct command *command, const struct option *format)
{
    bool json = strcasecmp(format->value, "json") == 0;
    if (!json && strcasecmp(format->value, "text") != 0)
        exit(usage_error(command, "--format: '%s' is not text or json", format->value));
    return json;
}

void print_answer(const json_t *answer, bool json, void (*to_text)(const json_t *, struct buffer *))
{
    struct buffer text = {0};
    if (json)
        json_dumpf(answer, stdout, SUMMARY_JSON_FLAGS);
    else
        to_text(answer, &text);
    fputs(json ? "\n" : buffer_text(&text), stdout);
    buffer_free(&text);
}

int finish_output(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return EXIT_SUCCESS;
    if (errno != EPIPE) {
        struct error error = {0};
        error_set_errno(&error, "cannot write the output");
        complain("%s.", error.text);
    }
    return EXIT_FAILURE;
}
