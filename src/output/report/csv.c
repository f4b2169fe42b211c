#include "output/report/csv.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "util/text.h"

static void begin_field(struct csv *csv)
{
    if (csv->in_row)
        putc_unlocked(',', csv->out);
    csv->in_row = true;
}

void csv_text(struct csv *csv, const char *text)
{
    struct buffer valid = {0};
    if (*text && strchr("=+-@\t\r", *text))
        buffer_put(&valid, "'", 1);
    text_as_utf8(text, &valid);
    text = buffer_text(&valid);
    begin_field(csv);
    bool quoted = strpbrk(text, "\",\r\n") != NULL;
    if (quoted)
        putc_unlocked('"', csv->out);
    for (; *text; text++) {
        if (*text == '"')
            putc_unlocked('"', csv->out);
        putc_unlocked(*text, csv->out);
    }
    if (quoted)
        putc_unlocked('"', csv->out);
    buffer_free(&valid);
}

void csv_format(struct csv *csv, const char *format, ...)
{
    begin_field(csv);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(csv->out, format, arguments);
    va_end(arguments);
}

void csv_integer(struct csv *csv, int64_t value)
{
    csv_format(csv, "%" PRId64, value);
}

void csv_integer_if(struct csv *csv, bool known, int64_t value)
{
    if (known)
        csv_integer(csv, value);
    else
        begin_field(csv);
}

void csv_end_row(struct csv *csv)
{
    fputs("\r\n", csv->out);
    csv->in_row = false;
}

void csv_header(struct csv *csv, const char *names)
{
    for (; *names; names++) {
        const char *special = strchr(" .", *names);
        putc_unlocked(special ? (*special == ' ' ? ',' : '_') : *names, csv->out);
    }
    csv_end_row(csv);
}
