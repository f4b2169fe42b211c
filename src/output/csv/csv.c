#include "output/csv/csv.h"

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

static void put_keys(const struct field *fields, const char *outer, struct buffer *names)
{
    for (const struct field *field = fields; field->key; field++) {
        if (field->type == FIELD_OBJECT)
            put_keys(field->fields, field->key, names);
        else if (!field->only_in_text)
            buffer_format(names, "%s%s%s%s", names->size ? " " : "", outer, *outer ? "." : "",
                          field->key);
    }
}

static void write_ranks(struct csv *csv, rank_list ranks)
{
    begin_field(csv);
    LIST_EACH (rank, ranks)
        fprintf(csv->out, "%s%" PRId64, rank == ranks.rows ? "" : " ", *rank);
}

/* Without a row, each field is empty. */
static void write_fields(struct csv *csv, const struct field *fields, const void *row)
{
    for (const struct field *field = fields; field->key; field++) {
        if (field->only_in_text)
            continue;
        const bool known = row && field_is_known(field, row);
        if (field->type == FIELD_OBJECT)
            write_fields(csv, field->fields, known ? FIELD_IN(char, field, row) : NULL);
        else if (!known)
            begin_field(csv);
        else if (field_word(field, row))
            csv_text(csv, field_word(field, row));
        else if (field->type == FIELD_LIST)
            write_ranks(csv, *FIELD_IN(rank_list, field, row));
        else if (field->type == FIELD_NUMBER)
            csv_format(csv, "%.15g", field_number(field, row));
        else
            csv_integer(csv, *FIELD_IN(int64_t, field, row));
    }
}

void csv_list(struct csv *csv, const struct field *fields, const void *object, const char *key)
{
    const struct field list = field_find(fields, key);
    struct buffer names = {0};
    put_keys(list.fields, "", &names);
    csv_header(csv, buffer_text(&names));
    buffer_free(&names);
    for (size_t i = 0; i < FIELD_IN(any_list, &list, object)->count; i++) {
        write_fields(csv, list.fields, field_row(&list, object, i));
        csv_end_row(csv);
    }
}
