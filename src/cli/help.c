#include "cli/help.h"

#include <stdio.h>
#include <string.h>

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
