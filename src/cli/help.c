#include "cli/help.h"

#include <stdio.h>
#include <string.h>

#include "util/common.h"
#include "util/files.h"
#include "util/text.h"

#define WIDTH 80
#define TERM_WIDTH 22
#define ITEM_INDENT (2 + TERM_WIDTH + 2)

bool asks_for_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static void print_wrapped(const char *text, size_t indent)
{
    struct buffer lines = {0};
    text_wrap(text, WIDTH - indent, WIDTH - indent, indent, &lines);
    fputs(buffer_text(&lines), stdout);
    buffer_free(&lines);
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

void print_command_help(const struct command *command, const struct syntax *syntax)
{
    printf("Usage: mpiprof %s %s\n", command->name, command->arguments);
    help_paragraph(path_format("%s. %s", command->purpose, command->details).text);
    if (syntax->option_count)
        help_paragraph("Options:");
    for (size_t i = 0; i < syntax->option_count; i++)
        print_option(&syntax->options[i]);
    if (command->print_lists)
        command->print_lists();
    help_paragraph("Examples:");
    for (size_t i = 0; i < COUNT_OF(command->examples) && command->examples[i]; i++)
        printf("  %s\n", command->examples[i]);
}
