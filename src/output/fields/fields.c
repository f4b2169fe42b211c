#include "output/fields/fields.h"

#include <string.h>

#include "trace/event.h"

const struct field rank_list_fields[] = {{"rank", 0, FIELD_COUNT, .is_whole_row = true}, {0}};
const struct field text_list_fields[] = {{"text", 0, FIELD_NAME, .is_whole_row = true}, {0}};

bool field_is_known(const struct field *field, const void *object)
{
    switch (field->type) {
    case FIELD_NUMBER:
        return is_known(*FIELD_IN(double, field, object));
    case FIELD_COUNT:
    case FIELD_PEER:
        return *FIELD_IN(int64_t, field, object) >= 0 || field_word(field, object);
    case FIELD_OBJECT:
        return *FIELD_IN(bool, field, object);
    case FIELD_LIST:
        return FIELD_IN(any_list, field, object)->rows;
    default:
        return field_word(field, object);
    }
}

double field_number(const struct field *field, const void *object)
{
    return field->type == FIELD_NUMBER ? *FIELD_IN(double, field, object)
                                       : (double)*FIELD_IN(int64_t, field, object);
}

const char *field_word(const struct field *field, const void *object)
{
    static const char *const truths[] = {[TRUTH_NO] = "false", [TRUTH_YES] = "true"};
    switch (field->type) {
    case FIELD_PEER:
        return *FIELD_IN(int64_t, field, object) == PEER_ANY ? "any" : NULL;
    case FIELD_FLAG:
        return truths[truth_if(true, *FIELD_IN(bool, field, object))];
    case FIELD_TRUTH:
        return truths[*FIELD_IN(enum truth, field, object)];
    case FIELD_TEXT:
    case FIELD_NAME:
        return *FIELD_IN(const char *, field, object);
    default:
        return NULL;
    }
}

const void *field_row(const struct field *field, const void *object, size_t index)
{
    return (const char *)FIELD_IN(any_list, field, object)->rows + index * field->row_size;
}

struct field field_find(const struct field *fields, const char *key)
{
    for (const struct field *field = fields; field->key; field++) {
        const size_t length = strlen(field->key);
        if (strcmp(field->key, key) == 0)
            return *field;
        if (field->type == FIELD_OBJECT && !strncmp(field->key, key, length) &&
            key[length] == '.') {
            struct field inner = field_find(field->fields, key + length + 1);
            inner.offset += field->offset;
            return inner;
        }
    }
    return (struct field){0};
}
