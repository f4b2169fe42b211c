#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "output/fields/json.h"
#include "util/files.h"
#include "util/text.h"

#define PIECE_BYTES (1U << 20)

struct json_file {
    int descriptor;
    int cause; /* The errno of the first failure. */
    uint64_t size;
};

struct writer {
    struct buffer *out;
    enum json_layout layout;
    struct json_file *file; /* If set, `out` is emptied into it. */
    int depth;
};

static void write_piece(struct json_file *file, struct buffer *piece)
{
    if (!file->cause && piece->failed)
        file->cause = ENOMEM;
    if (!file->cause && write_fully_at(file->descriptor, piece->data, piece->size, file->size) < 0)
        file->cause = errno;
    file->size += piece->size;
    piece->size = 0;
}

static void put_plain(struct buffer *out, const char *text)
{
    buffer_put(out, text, strlen(text));
}

static void put_text(struct buffer *out, const char *text)
{
    static const char special[] = "\"\\\b\f\n\r\t";
    SCOPED(buffer) valid = {0};
    text_as_utf8(text, &valid);
    buffer_put(out, "\"", 1);
    for (const char *next = buffer_text(&valid); *next; next++) {
        const char *escaped = strchr(special, *next);
        if (escaped)
            buffer_format(out, "\\%c", "\"\\bfnrt"[escaped - special]);
        else if ((unsigned char)*next < ' ')
            buffer_format(out, "\\u%04X", (unsigned)*next);
        else
            buffer_put(out, next, 1);
    }
    buffer_put(out, "\"", 1);
    out->failed |= valid.failed;
}

/* Never as an integer, so that a reader gets one type for each key. */
static void put_number(struct buffer *out, double number)
{
    char digits[32];
    snprintf(digits, sizeof digits, "%.15g", number);
    const char *exponent = strchr(digits, 'e');
    if (exponent) {
        buffer_format(out, "%.*se%ld", (int)(exponent - digits), digits,
                      strtol(exponent + 1, NULL, 10));
    } else {
        put_plain(out, digits);
        put_plain(out, strchr(digits, '.') ? "" : ".0");
    }
}

static void begin_item(struct writer *writer, size_t index)
{
    if (index)
        buffer_put(writer->out, ", ", writer->layout == JSON_ON_ONE_LINE ? 2 : 1);
    for (int i = 0; writer->layout == JSON_INDENTED && i <= writer->depth; i++)
        buffer_put(writer->out, i ? " " : "\n", 1);
}

static void open_bracket(struct writer *writer, const char *bracket)
{
    buffer_put(writer->out, bracket, 1);
    writer->depth++;
}

static void close_bracket(struct writer *writer, const char *bracket, size_t items)
{
    writer->depth--;
    if (items)
        begin_item(writer, 0);
    buffer_put(writer->out, bracket, 1);
}

static void put_value(struct writer *writer, const struct field *field, const void *object);

static bool is_first_with_prefix(const struct field *fields, const struct field *field,
                                 size_t length)
{
    while (strncmp(fields->key, field->key, length) != 0)
        fields++;
    return fields == field;
}

/* Of the fields from `first` on whose keys start with the same `prefix` characters as its own. */
static void put_object(struct writer *writer, const struct field *first, size_t prefix,
                       const void *object)
{
    size_t items = 0;
    open_bracket(writer, "{");
    for (const struct field *field = first; field->key; field++) {
        if (strncmp(field->key, first->key, prefix) != 0 || field->only_in_text ||
            (field->omit_unknown && !field_is_known(field, object)))
            continue;
        const char *key = field->key + prefix;
        const size_t length = strcspn(key, ".");
        if (key[length] && !is_first_with_prefix(first, field, prefix + length + 1))
            continue;
        begin_item(writer, items++);
        put_plain(writer->out, "\"");
        buffer_put(writer->out, key, length);
        put_plain(writer->out, writer->layout == JSON_PACKED ? "\":" : "\": ");
        if (key[length])
            put_object(writer, field, prefix + length + 1, object);
        else
            put_value(writer, field, object);
    }
    close_bracket(writer, "}", items);
}

static void put_list(struct writer *writer, const struct field *field, const void *object)
{
    const size_t count = FIELD_IN(any_list, field, object)->count;
    open_bracket(writer, "[");
    for (size_t i = 0; i < count; i++) {
        if (writer->file && writer->out->size >= PIECE_BYTES)
            write_piece(writer->file, writer->out);
        begin_item(writer, i);
        if (field->fields->is_whole_row)
            put_value(writer, field->fields, field_row(field, object, i));
        else
            put_object(writer, field->fields, 0, field_row(field, object, i));
    }
    close_bracket(writer, "]", count);
}

static void put_value(struct writer *writer, const struct field *field, const void *object)
{
    const char *word = field_word(field, object);
    if (!field_is_known(field, object))
        put_plain(writer->out, "null");
    else if (field->type == FIELD_OBJECT)
        put_object(writer, field->fields, 0, FIELD_IN(char, field, object));
    else if (field->type == FIELD_LIST)
        put_list(writer, field, object);
    else if (field->type == FIELD_NUMBER)
        put_number(writer->out, field_number(field, object));
    else if (field->type == FIELD_FLAG || field->type == FIELD_TRUTH)
        put_plain(writer->out, or_empty(word));
    else if (word)
        put_text(writer->out, word);
    else
        buffer_format(writer->out, "%" PRId64, *FIELD_IN(int64_t, field, object));
}

void json_write(const struct field *fields, const void *object, enum json_layout layout,
                struct buffer *out)
{
    put_object(&(struct writer){out, layout}, fields, 0, object);
    if (layout == JSON_INDENTED)
        buffer_put(out, "\n", 1);
}

int json_write_file(const struct field *fields, const void *object, int descriptor)
{
    SCOPED(buffer) piece = {0};
    struct json_file file = {descriptor};
    put_object(&(struct writer){&piece, JSON_INDENTED, &file}, fields, 0, object);
    buffer_put(&piece, "\n", 1);
    write_piece(&file, &piece);
    errno = file.cause;
    return file.cause ? -1 : 0;
}
