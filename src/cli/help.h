/* What --help prints. man/generate.py reads this layout, and makes the manual pages of it. */
#pragma once

#include <stdbool.h>

bool asks_for_help(const char *word);

/* After an empty line. A list is a heading that ends in a colon, and its items. */
void help_paragraph(const char *text);
void help_item(const char *term, const char *text);
