/* A table of fields describes a struct. JSON, CSV and the tables of the text report are all written
 * from it, and stored JSON is read by it. A table ends with a row of zeros. */
#pragma once

#include "analysis/summary/values.h"

enum field_type {
    FIELD_NUMBER, /* double */
    FIELD_COUNT,  /* int64_t */
    FIELD_PEER,   /* int64_t: a peer or a tag, which may be "any" */
    FIELD_FLAG,   /* bool */
    FIELD_TRUTH,  /* enum truth */
    FIELD_TEXT,   /* const char * */
    FIELD_NAME,   /* The same, and never NULL */
    FIELD_OBJECT, /* A struct that starts with `bool known` */
    FIELD_LIST    /* LIST_OF */
};

/* How the text report shows a field. Those up to AS_SITE are text, and go first in a table. */
enum field_style {
    AS_TEXT,
    AS_FUNCTION, /* Of the first member of a struct code_place */
    AS_RANKS,
    AS_CALLERS,
    AS_SITE, /* Of the first member of a struct call_place */
    AS_COUNT,
    AS_PLAIN,
    AS_REAL,
    AS_SECONDS,
    AS_AVERAGE,
    AS_SHARE, /* Seconds, as a percentage of the run */
    AS_PERCENT,
    AS_BYTES,
    AS_RATE,
    AS_SPREAD /* Of the first member of a struct spread */
};

struct field {
    const char *key; /* "a.b" is b within the object a in JSON, and a_b in CSV. */
    size_t offset;
    enum field_type type;

    /* The text report orders its columns by this number, and leaves out a field without one. */
    unsigned column;
    const char *title;
    enum field_style style;
    bool gives_way;    /* The column is left out where names would otherwise be cut. */
    bool only_in_text; /* A second column for a member that has a row already. */

    bool omit_unknown;          /* JSON has no key for it, instead of null. */
    bool is_whole_row;          /* The only field of a list of plain values. */
    const struct field *fields; /* Of an object, or of a list's rows. */
    size_t row_size;
};

/* The rows of a table, for the struct that the macro ROW names. The member's name is the key,
 * unless one is given. After it come the column, the title and the style, if the text shows it. */
/* clang-format off */
#define MEMBER(member) (((ROW *)0)->member)
#define TYPE_OF(member) _Generic(MEMBER(member), double: FIELD_NUMBER, int64_t: FIELD_COUNT, \
                                 bool: FIELD_FLAG, enum truth: FIELD_TRUTH, const char *: FIELD_TEXT)
#define TYPED(key, type, member, ...) {key, offsetof(ROW, member), type, __VA_ARGS__}
#define KEYED(key, member, ...) TYPED(key, TYPE_OF(member), member, __VA_ARGS__)
#define FIELD(member, ...) KEYED(#member, member, __VA_ARGS__)
#define NAME(member, ...) TYPED(#member, FIELD_NAME, member, __VA_ARGS__)
#define PEER(member) TYPED(#member, FIELD_PEER, member, 0)
#define OBJECT(member, table, ...) TYPED(#member, FIELD_OBJECT, member, .fields = (table), __VA_ARGS__)
#define LIST(member, table, ...) TYPED(#member, FIELD_LIST, member, .fields = (table), \
                                       .row_size = sizeof *MEMBER(member).rows, __VA_ARGS__)
/* clang-format on */

/* The field's member of a struct. */
#define FIELD_IN(type, field, object)                                                              \
    ((__typeof__(type) const *)((const char *)(object) + (field)->offset))

/* For a rank_list and a text_list. */
extern const struct field rank_list_fields[], text_list_fields[];

bool field_is_known(const struct field *field, const void *object);

/* Of a number or a count. */
double field_number(const struct field *field, const void *object);

/* The word for a flag, a truth or a wildcard, or the text itself. NULL for a number. */
const char *field_word(const struct field *field, const void *object);

/* Of a list. */
const void *field_row(const struct field *field, const void *object, size_t index);

/* Finds a key such as "critical_path.calls". The copy's offset is within the outermost struct. Its
 * key is NULL if there is no such field. */
struct field field_find(const struct field *fields, const char *key);
