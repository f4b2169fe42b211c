#include "util/quantity.h"

#include <ctype.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t\r\n"
#define DIGITS "0123456789"

struct unit {
    const char *names; /* Each followed by a space. */
    double factor;
};

/* strtod alone would follow the application's locale, and take hexadecimal, "inf" and signs. glibc
 * allocates nothing for the locale "C". */
static const char *read_decimal(const char *text, double *value)
{
    char *end;
    if (!isdigit((unsigned char)text[text[0] == '.']) || strncasecmp(text, "0x", 2) == 0)
        return NULL;
    *value = strtod_l(text, &end, newlocale(LC_ALL_MASK, "C", NULL));
    return end;
}

static bool is_named(const struct unit *unit, const char *word, size_t length)
{
    for (const char *name = unit->names; *name; name = strchr(name, ' ') + 1)
        if (strcspn(name, " ") == length && strncasecmp(name, word, length) == 0)
            return true;
    return false;
}

/* Adds a number with its unit to `sum`. Returns the unit, or NULL. */
static const struct unit *read_term(const char **text, const struct unit *units, double *sum)
{
    double value;
    const char *word = read_decimal(*text + strspn(*text, BLANKS), &value);
    if (!word)
        return NULL;
    word += strspn(word, BLANKS);
    const size_t length = strcspn(word, BLANKS "." DIGITS);
    while (units->names && !is_named(units, word, length))
        units++;
    *sum += value * units->factor;
    *text = word + length + strspn(word + length, BLANKS);
    return units->names && (length || !**text) ? units : NULL;
}

static bool store(double value, uint64_t *result)
{
    if (!(value + 0.5 < 0x1p62))
        return false;
    *result = (uint64_t)(value + 0.5);
    return true;
}

static bool parse(const char *text, const struct unit *units, uint64_t *result)
{
    double value = 0;
    return read_term(&text, units, &value) && !*text && store(value, result);
}

/* Slurm's [DAYS-]HOURS:MINUTES:SECONDS. With one colon, people mean hours as often as minutes. */
static bool parse_clock_time(const char *text, uint64_t *ns)
{
    static const double factors[] = {24, 60, 60, 1e9};
    static const char ends[] = "-::";
    double sum = 0;
    for (size_t i = strchr(text, '-') ? 0 : 1; i < sizeof ends; i++) {
        double value;
        text = read_decimal(text + strspn(text, BLANKS), &value);
        if (!text || text[strspn(text, BLANKS)] != ends[i])
            return false;
        text += strspn(text, BLANKS) + 1;
        sum = (sum + value) * factors[i];
    }
    return store(sum, ns);
}

static bool parse_real(const char *text, const struct unit *units, double *result)
{
    double value = 0;
    if (!read_term(&text, units, &value) || *text || !(value < 0x1p62))
        return false;
    *result = value;
    return true;
}

bool parse_factor(const char *text, double *factor)
{
    static const struct unit units[] = {{" x \u00d7 times ", 1}, {0}};
    return parse_real(text, units, factor);
}

bool parse_percentage(const char *text, double *share)
{
    static const struct unit units[] = {{" % percent ", 1}, {0}};
    if (!parse_real(text, units, share))
        return false;
    *share /= 100;
    return true;
}

/* A count has no fraction, so a comma before three digits cannot be a decimal one. */
bool parse_count(const char *text, uint64_t *count)
{
    text += strspn(text, BLANKS);
    const size_t leading = strspn(text, DIGITS);
    double value = 0;
    for (size_t digits = leading; digits;) {
        for (; digits; digits--)
            value = 10 * value + (*text++ - '0');
        if (leading <= 3 && *text == ',' && strspn(text + 1, DIGITS) == 3) {
            text++;
            digits = 3;
        }
    }
    return leading && !text[strspn(text, BLANKS)] && store(value, count);
}

bool parse_rate(const char *text, uint64_t *hertz)
{
    static const struct unit units[] = {{" hz ", 1}, {"k khz ", 1e3}, {0}};
    return parse(text, units, hertz);
}

bool parse_size(const char *text, uint64_t *bytes)
{
    static const struct unit units[] = {
        {" b byte bytes ", 1},
        {"k kb ki kib ", 0x1p10},
        {"m mb mi mib ", 0x1p20},
        {"g gb gi gib ", 0x1p30},
        {"t tb ti tib ", 0x1p40},
        {"p pb pi pib ", 0x1p50},
        {0},
    };
    return parse(text, units, bytes);
}

bool parse_duration(const char *text, uint64_t *ns)
{
    static const struct unit units[] = {
        {"ns nsec nsecs nanoseconds ", 1},
        {"us usec usecs microseconds \u00b5s \u03bcs ", 1e3},
        {"ms msec msecs millisecond milliseconds ", 1e6},
        {" s sec secs second seconds ", 1e9},
        {"m min mins minute minutes ", 60e9},
        {"h hr hrs hour hours ", 3600e9},
        {"d day days ", 86400e9},
        {0},
    };
    if (strchr(text, ':'))
        return parse_clock_time(text, ns);
    double sum = 0;
    const struct unit *unit = read_term(&text, units, &sum);
    while (unit && *text) { /* Each further term needs a unit, and a smaller one. */
        const char *rest = read_decimal(text, &(double){0});
        const bool has_unit = rest && rest[strspn(rest, BLANKS)];
        const struct unit *next = read_term(&text, units, &sum);
        unit = next && next < unit && has_unit ? next : NULL;
    }
    return unit && store(sum, ns);
}
