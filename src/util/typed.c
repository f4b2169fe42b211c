#include "util/typed.h"

#include <ctype.h>
#include <strings.h>

#include "util/text.h"

#define BLANKS " \t\r\n"

static void make_plain(char *text)
{
    static const char *const stand_ins[][2] = {
        {"\ufeff", ""},  {"\u200b", ""},   {"\u00a0", " "},  {"\u202f", " "},
        {"\u2009", " "}, {"\u2011", "-"},  {"\u2212", "-"},  {"\u2018", "'"},
        {"\u2019", "'"}, {"\u201c", "\""}, {"\u201d", "\""}, {"\u2026", "..."},
    };
    char *out = text;
    while (*text) {
        size_t i = 0;
        while (i < COUNT_OF(stand_ins) && !text_starts_with(text, stand_ins[i][0]))
            i++;
        if (i == COUNT_OF(stand_ins)) {
            *out++ = *text++;
            continue;
        }
        text += strlen(stand_ins[i][0]);
        out = mempcpy(out, stand_ins[i][1], strlen(stand_ins[i][1]));
    }
    *out = '\0';
}

char *typed_unwrap(char *text)
{
    make_plain(text);
    const char *start = text;
    const char *end = text + strlen(text);
    for (;; start++, end--) {
        while (start < end && strchr(BLANKS, *start))
            start++;
        while (start < end && strchr(BLANKS, end[-1]))
            end--;
        if (end - start < 2 || !strchr("\"'`", *start) || end[-1] != *start)
            break;
    }
    memmove(text, start, (size_t)(end - start));
    text[end - start] = '\0';
    return text;
}

static int folded(char letter)
{
    return letter == '_' || letter == ' ' ? '-' : tolower((unsigned char)letter);
}

bool typed_is(const char *text, const char *word)
{
    for (; *word && folded(*text) == folded(*word); text++)
        word++;
    return !*text && !*word;
}

const char *typed_after(const char *text, const char *word)
{
    const size_t length = strlen(word);
    const size_t blanks = strncasecmp(text, word, length) == 0 ? strspn(text + length, BLANKS) : 0;
    return blanks ? text + length + blanks : NULL;
}

bool typed_is_unlimited(const char *text)
{
    return text_choice(text, WORDS("unlimited", "all", "inf", "infinite", "infinity")) >= 0;
}
