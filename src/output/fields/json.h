/* Writes and reads a struct as JSON, by its table of fields. Only reading needs Jansson, so the
 * merge in a job does without it. */
#pragma once

#include "output/fields/fields.h"
#include "util/buffer.h"

enum json_layout {
    JSON_INDENTED, /* A value on each line, and a newline at the end. */
    JSON_ON_ONE_LINE,
    JSON_PACKED /* Without spaces. */
};

/* Numbers have 15 digits, and what is unknown is null. Bytes that are not UTF-8 become \xNN. */
void json_write(const struct field *fields, const void *object, enum json_layout layout,
                struct buffer *out);

/* The same, indented and into a new file, of which it holds only a piece at a time. Returns -1 and
 * leaves errno. */
int json_write_file(const struct field *fields, const void *object, int descriptor);

/* Fills a struct that is all zero. A key that is missing or of the wrong type leaves its member
 * unknown, and other keys are ignored. False if the text is no JSON object. */
bool json_read(const struct field *fields, void *object, const struct buffer *text,
               struct arena *arena);
