#include "output/common/figures.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/common.h"

struct figure figure_count(double value)
{
    struct figure figure = {0};
    char digits[24];
    snprintf(digits, sizeof digits, "%.0f", value);
    char *out = figure.text;
    for (const char *digit = digits; *digit; digit++) {
        if (digit > digits && strlen(digit) % 3 == 0)
            *out++ = ',';
        *out++ = *digit;
    }
    return figure;
}

struct figure figure_bytes(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    size_t unit = 0;
    for (; bytes >= 1023.95 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1024;
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f %s", unit ? 1 : 0, bytes, units[unit]);
    return figure;
}

static struct figure scientific(double value, int decimals)
{
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*e", decimals, value);
    char *exponent = strchr(figure.text, 'e');
    if (exponent)
        snprintf(exponent, 8, "e%d", (signed char)strtol(exponent + 1, NULL, 10));
    return figure;
}

static int decimals_for(double seconds)
{
    return seconds > 0 ? 1 + (seconds < 100) + (seconds < 10) + (seconds < 0.1) : 0;
}

struct figure figure_seconds(double seconds)
{
    if (seconds > 0 && seconds < 0.001)
        return scientific(seconds, 1);
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f", decimals_for(seconds), seconds);
    return figure;
}

struct figure figure_average(double seconds)
{
    return seconds > 0 && seconds < 0.1 ? scientific(seconds, 2) : figure_seconds(seconds);
}

struct figure figure_range(double least, double most)
{
    struct figure figure = {"under 0.001"};
    int decimals = MIN(decimals_for(most), 3);
    if (most >= 0.001)
        snprintf(figure.text, sizeof figure.text, "%.*f-%.*f", decimals, least, decimals, most);
    return figure;
}

struct figure figure_duration(double seconds)
{
    static const char *const units[] = {"s", "ms", "us", "ns"};
    size_t unit = 0;
    for (; seconds > 0 && seconds < 0.9995 && unit + 1 < COUNT_OF(units); unit++)
        seconds *= 1000;
    int decimals = seconds > 0 ? (seconds < 99.95) + (seconds < 9.995) : 0;
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f %s", decimals, seconds, units[unit]);
    return figure;
}

struct figure figure_percent(double share)
{
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%.1f", 100 * share);
    return figure;
}

struct figure figure_seconds_or_blank(double seconds)
{
    return seconds > 0 ? figure_seconds(seconds) : (struct figure){""};
}
