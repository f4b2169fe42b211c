#include "util/ranges.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "util/common.h"
#include "util/text.h"

#define BLANKS " \t\r\n"
#define EN_DASH "\u2013"

static int by_first(const void *a, const void *b)
{
    return COMPARE(((const struct range *)a)->first, ((const struct range *)b)->first);
}

/* Widens `range` to cover `next`, which starts no earlier, if the two touch. */
static bool join(struct range *range, struct range next)
{
    if (next.first > (uint64_t)range->last + 1)
        return false;
    range->last = MAX(range->last, next.last);
    return true;
}

void ranges_add(struct array *set, uint32_t first, uint32_t last)
{
    struct range added = {first, last};
    struct range *end = array_last(set);
    bool in_order = !end || end->first <= first;
    if ((end && in_order && join(end, added)) || !array_push(set, &added) || in_order)
        return;

    array_sort(set, by_first);
    struct range *ranges = set->items;
    size_t kept = 0;
    for (size_t i = 1; i < set->count; i++)
        if (!join(&ranges[kept], ranges[i]))
            ranges[++kept] = ranges[i];
    set->count = kept + 1;
}

static bool read_number(const char **text, uint32_t *number)
{
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    unsigned long long value = strtoull(*text, &end, 10);
    *text = end;
    *number = (uint32_t)value;
    return value <= UINT32_MAX;
}

/* Steps over one of the marks, and the blanks around it. */
static bool skip_mark(const char **text, const char *const *marks)
{
    const char *next = *text + strspn(*text, BLANKS);
    for (; *marks; marks++) {
        if (text_starts_with(next, *marks)) {
            next += strlen(*marks);
            *text = next + strspn(next, BLANKS);
            return true;
        }
    }
    return false;
}

bool ranges_parse(struct array *set, const char *text)
{
    const bool bracketed = skip_mark(&text, WORDS("["));
    for (text += strspn(text, BLANKS); *text && *text != ']'; skip_mark(&text, WORDS(",", ""))) {
        uint32_t first;
        if (!read_number(&text, &first))
            return false;
        uint32_t last = first;
        if (skip_mark(&text, WORDS("-", "..", EN_DASH)) &&
            (!read_number(&text, &last) || last < first))
            return false;
        ranges_add(set, first, last);
    }
    return skip_mark(&text, WORDS("]")) == bracketed && !*text;
}

void ranges_format(const struct array *set, size_t most, struct buffer *text)
{
    for (size_t i = 0; i < set->count; i++) {
        const struct range *range = array_at(set, i);
        if (most && i == most) {
            buffer_format(text, ",...");
            return;
        }
        buffer_format(text, "%s%u", i ? "," : "", range->first);
        if (range->last > range->first)
            buffer_format(text, "-%u", range->last);
    }
}

uint64_t ranges_count(const struct array *set)
{
    uint64_t count = 0;
    ARRAY_EACH (const struct range, range, set)
        count += (uint64_t)range->last - range->first + 1;
    return count;
}

bool ranges_have(const struct array *set, uint64_t number)
{
    const struct range *ranges = set->items;
    size_t low = 0;
    for (size_t high = set->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (ranges[middle].last < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low < set->count && ranges[low].first <= number;
}

bool ranges_include(const struct array *set, const struct array *subset)
{
    const struct range *outer = set->items;
    size_t i = 0;
    ARRAY_EACH (const struct range, inner, subset) {
        while (i < set->count && outer[i].last < inner->last)
            i++;
        if (i == set->count || outer[i].first > inner->first)
            return false;
    }
    return true;
}
