#include "output/csv/csv.h"

#include <stdarg.h>
#include <string.h>

#include "util/text.h"

struct cell plain_cell(const char *format, ...)
{
    struct cell cell = {0};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cell.plain, sizeof cell.plain, format, arguments);
    va_end(arguments);
    return cell;
}

static void write_text(FILE *out, const char *text)
{
    SCOPED(buffer) valid = {0};
    if (strchr("=+-@\t\r", *text))
        buffer_put(&valid, "'", 1);
    text_as_utf8(text, &valid);
    text = buffer_text(&valid);
    const char *quote = strpbrk(text, "\",\r\n") ? "\"" : "";
    fputs(quote, out);
    for (; *text; text++) {
        if (*text == '"')
            putc_unlocked('"', out);
        putc_unlocked(*text, out);
    }
    fputs(quote, out);
}

void csv_row(FILE *out, const struct cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (cells[i].text && *cells[i].text)
            write_text(out, cells[i].text);
        else
            fputs(cells[i].plain, out);
        fputs(i + 1 < count ? "," : "\r\n", out);
    }
}

void csv_header(FILE *out, const char *names)
{
    for (; *names; names++) {
        const char *special = strchr(" .", *names);
        putc_unlocked(special ? (*special == ' ' ? ',' : '_') : *names, out);
    }
    fputs("\r\n", out);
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

static struct cell cell_of(const struct field *field, const void *row, struct pool *pool)
{
    if (field_word(field, row))
        return text_cell(field_word(field, row));
    if (field->type == FIELD_NUMBER)
        return plain_cell("%.15g", field_number(field, row));
    if (field->type != FIELD_LIST)
        return INTEGER_CELL(*FIELD_IN(int64_t, field, row));
    SCOPED(buffer) ranks = {0};
    LIST_EACH (rank, *FIELD_IN(rank_list, field, row))
        buffer_format(&ranks, "%s%" PRId64, ranks.size ? " " : "", *rank);
    return text_cell(pool_keep(pool, buffer_text(&ranks)));
}

/* Without a row, each cell is empty. */
static void add_cells(const struct field *fields, const void *row, struct array *cells,
                      struct pool *pool)
{
    for (const struct field *field = fields; field->key; field++) {
        const bool known = row && field_is_known(field, row);
        if (field->type == FIELD_OBJECT)
            add_cells(field->fields, known ? FIELD_IN(char, field, row) : NULL, cells, pool);
        else if (!field->only_in_text)
            array_push(cells, (struct cell[]){CELL_IF(known, cell_of(field, row, pool))});
    }
}

void csv_list(FILE *out, const struct field *fields, const void *object, const char *key)
{
    const struct field list = field_find(fields, key);
    SCOPED(buffer) names = {0};
    SCOPED(array) cells = ARRAY_OF(struct cell);
    SCOPED(pool) pool = {0};
    put_keys(list.fields, "", &names);
    csv_header(out, buffer_text(&names));
    for (size_t i = 0; i < FIELD_IN(any_list, &list, object)->count; i++, cells.count = 0) {
        add_cells(list.fields, field_row(&list, object, i), &cells, &pool);
        csv_row(out, cells.items, cells.count);
    }
}
