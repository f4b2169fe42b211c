/* Looks into text, and makes text from an application fit to show. What is made is appended to
 * `out`. */
#pragma once

#include <string.h>

#include "util/buffer.h"
#include "util/common.h"

static inline bool text_starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

#define MAX_UTF8_BYTES 4

/* Writes one character, and returns the end. */
static inline char *text_put_utf8(char *out, uint32_t code)
{
    code &= 0x1fffff;
    int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)((following ? 0xff80U >> following : 0) | code >> 6 * following);
    while (following--)
        *out++ = (char)(0x80 | (code >> 6 * following & 0x3f));
    return out;
}

/* These two take WORDS, and are safe in a signal handler. */
bool text_is_any(const char *text, const char *const *words);
bool text_starts_with_any(const char *text, const char *const *starts);

/* Which of the WORDS it is, whatever its case. Negative if none. */
int text_choice(const char *text, const char *const *words);

/* The decimal number after the first such label. Zero if there is none. */
uint64_t text_number_after(const char *text, const char *label);

/* Bytes that are not UTF-8 become \xNN. */
void text_as_utf8(const char *text, struct buffer *out);

/* For UTF-8 on its way to a terminal: control characters become \n, \t or \xNN. */
void text_as_line(const char *text, struct buffer *out);

/* Quoted, if a shell would not take it as one word. */
void text_as_shell_word(const char *text, struct buffer *out);

/* Breaks UTF-8 into lines at its spaces. Lines after the first are indented; the widths are those
 * of their text alone. */
void text_wrap(const char *text, size_t first_width, size_t width, size_t indent,
               struct buffer *out);

/* The number of characters in UTF-8, and the bytes that the first `count` of them take. */
size_t text_characters(const char *text);
size_t text_bytes_of(const char *text, size_t count);

/* How many lines end from this offset on. */
size_t text_lines(const struct buffer *text, size_t from);
