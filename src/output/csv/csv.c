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

struct cell number_cell(double number)
{
    return CELL_IF(is_known(number), plain_cell("%.15g", number));
}

static void write_text(const struct csv *csv, const char *text)
{
    FILE *out = csv->file;
    SCOPED(buffer) valid = {0};
    if (!csv->is_verbatim && strchr("=+-@\t\r", *text))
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

void csv_row(const struct csv *out, const struct cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (cells[i].text && *cells[i].text)
            write_text(out, cells[i].text);
        else
            fputs(cells[i].plain, out->file);
        fputs(i + 1 < count ? "," : "\r\n", out->file);
    }
}

bool csv_next_column(const char **columns, struct csv_column *column)
{
    const char *word = *columns + strspn(*columns, " ");
    const int length = (int)strcspn(word, " ");
    const int named = (int)strcspn(word, " :");
    *column = (struct csv_column){.type = "integer"};
    snprintf(column->name, sizeof column->name, "%.*s", named, word);
    if (named < length)
        snprintf(column->type, sizeof column->type, "%.*s", length - named - 1, word + named + 1);
    for (char *dot; (dot = strchr(column->name, '.'));)
        *dot = '_';
    *columns = word + length;
    return length > 0;
}

static void put_columns(const struct field *fields, const char *outer, struct buffer *columns)
{
    static const char *const types[] = {
        [FIELD_NUMBER] = "number", [FIELD_COUNT] = "integer", [FIELD_PEER] = "peer",
        [FIELD_FLAG] = "boolean",  [FIELD_TRUTH] = "boolean", [FIELD_TEXT] = "text",
        [FIELD_NAME] = "text",     [FIELD_LIST] = "list",
    };
    for (const struct field *field = fields; field->key; field++) {
        if (field->type == FIELD_OBJECT)
            put_columns(field->fields, field->key, columns);
        else if (!field->only_in_text)
            buffer_format(columns, " %s%s%s:%s", outer, *outer ? "." : "", field->key,
                          types[field->type]);
    }
}

void csv_columns_of(const struct field *fields, struct buffer *columns)
{
    put_columns(fields, "", columns);
}

void csv_header(const struct csv *out, const char *columns)
{
    struct csv_column column;
    for (const char *comma = ""; csv_next_column(&columns, &column); comma = ",")
        fprintf(out->file, "%s%s", comma, column.name);
    fputs("\r\n", out->file);
}

static struct cell cell_of(const struct field *field, const void *row, struct pool *pool)
{
    if (field_word(field, row))
        return text_cell(field_word(field, row));
    if (field->type == FIELD_NUMBER)
        return number_cell(field_number(field, row));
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

void csv_struct(const struct csv *out, const struct field *fields, const void *row)
{
    SCOPED(array) cells = ARRAY_OF(struct cell);
    SCOPED(pool) pool = {0};
    add_cells(fields, row, &cells, &pool);
    csv_row(out, cells.items, cells.count);
}

void csv_list(const struct csv *out, const struct field *fields, const void *object,
              const char *key)
{
    const struct field list = field_find(fields, key);
    SCOPED(buffer) columns = {0};
    csv_columns_of(list.fields, &columns);
    csv_header(out, buffer_text(&columns));
    for (size_t i = 0; i < FIELD_IN(any_list, &list, object)->count; i++)
        csv_struct(out, list.fields, field_row(&list, object, i));
}
