#include "util/suggestion.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "util/common.h"

#define MAX_SLIPS 2
#define LETTERS_PER_SLIP 3
#define MIN_SHARED_START 3
#define LONGEST_WORD 40

static bool alike(char a, char b)
{
    return tolower((unsigned char)(a == '-' ? '_' : a)) ==
           tolower((unsigned char)(b == '-' ? '_' : b));
}

/* A slip adds, drops or changes a letter, or swaps two neighbours. */
static size_t slips_between(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t slips[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t least = i + j;
            if (i && j) {
                least = MIN(slips[i - 1][j], slips[i][j - 1]) + 1;
                least = MIN(least, slips[i - 1][j - 1] + !alike(a[i - 1], b[j - 1]));
            }
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
                least = MIN(least, slips[i - 2][j - 2] + 1);
            slips[i][j] = least;
        }
    }
    return slips[a_length][b_length];
}

void suggestion_consider(struct suggestion *suggestion, const char *name)
{
    const char *typed = suggestion->typed;
    const size_t typed_length = strlen(typed);
    const size_t length = strlen(name);
    if (MAX(typed_length, length) > LONGEST_WORD)
        return;
    const size_t shorter = MIN(typed_length, length);
    size_t distance = slips_between(typed, typed_length, name, length);
    if (distance > MIN(length / LETTERS_PER_SLIP, MAX_SLIPS)) {
        if (shorter < MIN_SHARED_START || slips_between(typed, shorter, name, shorter))
            return;
        distance = MAX_SLIPS;
    }
    if (!suggestion->best || distance < suggestion->distance)
        *suggestion = (struct suggestion){typed, name, distance};
}
