/* What people type, or paste from a report, a spreadsheet or a mail. */
#pragma once

#include <stdbool.h>

/* Takes off the blanks and the pairs of quotes around the text, and makes plain spaces and hyphens
 * of those that word processors put in their place. Works in place, and returns the text. */
char *typed_unwrap(char *text);

/* Whether it is this word, in any case, and with a hyphen, underscore or space for one another. */
bool typed_is(const char *text, const char *word);

/* What follows the word and the blanks after it, or NULL if the text does not start with both. */
const char *typed_after(const char *text, const char *word);

/* Whether it is "unlimited", "all", "inf" or the like. */
bool typed_is_unlimited(const char *text);
