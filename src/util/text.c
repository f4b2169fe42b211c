#include "util/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

bool text_is_any(const char *text, const char *const *words)
{
    while (*words && strcmp(text, *words) != 0)
        words++;
    return *words;
}

bool text_starts_with_any(const char *text, const char *const *starts)
{
    while (*starts && !text_starts_with(text, *starts))
        starts++;
    return *starts;
}

int text_choice(const char *text, const char *const *words)
{
    for (int i = 0; words[i]; i++)
        if (strcasecmp(text, words[i]) == 0)
            return i;
    return -1;
}

uint64_t text_number_after(const char *text, const char *label)
{
    const char *place = strstr(text, label);
    return place ? strtoull(place + strlen(label), NULL, 10) : 0;
}

static bool is_continuation(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

/* The length of the character at `text`, or zero if it is not valid. */
static size_t character_bytes(const char *text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    unsigned char first = (unsigned char)*text;
    if (first < 0x80)
        return 1;
    size_t length = (size_t)__builtin_clz(~((uint32_t)first << 24));
    if (length < 2 || length > 4)
        return 0;
    uint32_t code = first & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if (!is_continuation(text[i]))
            return 0;
        code = code << 6 | ((unsigned char)text[i] & 0x3f);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= least[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

void text_as_utf8(const char *text, struct buffer *out)
{
    while (*text) {
        size_t length = character_bytes(text);
        if (length)
            buffer_put(out, text, length);
        else
            buffer_format(out, "\\x%02x", (unsigned char)*text);
        text += length ? length : 1;
    }
}

void text_as_line(const char *text, struct buffer *out)
{
    for (const unsigned char *next = (const unsigned char *)text; *next; next++) {
        if (*next == '\n' || *next == '\t')
            buffer_format(out, "\\%c", *next == '\n' ? 'n' : 't');
        else if (*next < ' ' || *next == 0x7f)
            buffer_format(out, "\\x%02x", *next);
        else if (*next == 0xc2 && next[1] >= 0x80 && next[1] < 0xa0)
            buffer_format(out, "\\x%02x", *++next);
        else
            buffer_put(out, next, 1);
    }
}

void text_as_shell_word(const char *text, struct buffer *out)
{
    bool plain = *text != '\0';
    for (const char *next = text; *next; next++)
        plain &= isalnum((unsigned char)*next) || strchr("%+,-./:=@_", *next);
    const char *quote = plain ? "" : "'";
    buffer_format(out, "%s", quote);
    for (; *text; text++)
        buffer_format(out, *text == '\'' ? "'\\%c'" : "%c", *text);
    buffer_format(out, "%s", quote);
}

void text_wrap(const char *text, size_t first_width, size_t width, size_t indent,
               struct buffer *out)
{
    for (bool first = true; *text; first = false) {
        size_t end = text_bytes_of(text, first ? first_width : width);
        while (text[end] && text[end] != ' ' && end)
            end--;
        if (!end)
            end = 1 + strcspn(text + 1, " ");
        buffer_format(out, "%*s%.*s\n", first ? 0 : (int)indent, "", (int)end, text);
        text += end + (text[end] == ' ');
    }
}

size_t text_characters(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += !is_continuation(*text);
    return count;
}

size_t text_bytes_of(const char *text, size_t count)
{
    size_t bytes = 0;
    for (; text[bytes]; bytes++)
        if (!is_continuation(text[bytes]) && count-- == 0)
            break;
    return bytes;
}

size_t text_lines(const struct buffer *text, size_t from)
{
    size_t lines = 0;
    for (size_t i = from; i < text->size; i++)
        lines += text->data[i] == '\n';
    return lines;
}
