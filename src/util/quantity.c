#include "util/quantity.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

struct unit {
    const char *names; /* Each followed by a space. */
    double factor;
};

/* strtod would follow the application's locale, and take hexadecimal, "inf" and signs. */
static const char *read_decimal(const char *text, double *value)
{
    if (!isdigit((unsigned char)text[text[0] == '.']))
        return NULL;
    for (*value = 0; isdigit((unsigned char)*text); text++)
        *value = *value * 10 + (*text - '0');
    if (*text == '.') {
        double weight = 1;
        while (isdigit((unsigned char)*++text)) {
            weight /= 10;
            *value += weight * (*text - '0');
        }
    }
    return text;
}

static bool is_named(const struct unit *unit, const char *word)
{
    size_t length = strlen(word);
    for (const char *name = unit->names; *name; name = strchr(name, ' ') + 1)
        if (strcspn(name, " ") == length && strncasecmp(name, word, length) == 0)
            return true;
    return false;
}

static bool parse(const char *text, const struct unit *units, uint64_t *result)
{
    double value;
    text = read_decimal(text, &value);
    if (!text)
        return false;
    text += strspn(text, " ");
    while (units->names && !is_named(units, text))
        units++;
    value = value * units->factor + 0.5;
    if (!units->names || !(value < 0x1p62))
        return false;
    *result = (uint64_t)value;
    return true;
}

bool parse_rate(const char *text, uint64_t *hertz)
{
    static const struct unit units[] = {{" hz ", 1}, {"k khz ", 1e3}, {0}};
    return parse(text, units, hertz);
}

bool parse_size(const char *text, uint64_t *bytes)
{
    static const struct unit units[] = {
        {" b bytes ", 1},      {"k kb kib ", 0x1p10}, {"m mb mib ", 0x1p20},
        {"g gb gib ", 0x1p30}, {"t tb tib ", 0x1p40}, {0},
    };
    return parse(text, units, bytes);
}

bool parse_duration(const char *text, uint64_t *ns)
{
    static const struct unit units[] = {
        {"ns ", 1},
        {"us ", 1e3},
        {"ms ", 1e6},
        {" s sec secs second seconds ", 1e9},
        {"m min mins minute minutes ", 60e9},
        {"h hr hour hours ", 3600e9},
        {0},
    };
    return parse(text, units, ns);
}
