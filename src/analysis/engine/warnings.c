#include "analysis/engine/warnings.h"

#include <stdarg.h>
#include <stdio.h>

#include "analysis/engine/tags.h"
#include "util/common.h"
#include "util/hash.h"
#include "util/ranges.h"

#define MAX_SHOWN_RANGES 8

struct warning {
    uint64_t hash;
    const char *text;
    struct array ranks;
};

struct warning_record {
    const char *text, *ranks;
};

static const struct layout warning_layout = LAYOUT(RECORD_WARNING, struct warning_record, text);

void warnings_init(struct warnings *warnings)
{
    *warnings = (struct warnings){.entries = TABLE_OF(struct warning, 1)};
}

void warnings_free(struct warnings *warnings)
{
    TABLE_EACH (struct warning, warning, &warnings->entries)
        array_free(&warning->ranks);
    table_free(&warnings->entries);
    pool_free(&warnings->pool);
}

static struct warning *warning_for(struct warnings *warnings, const char *text)
{
    struct warning *warning = table_get(&warnings->entries, &(uint64_t){hash_text(0, text)});
    if (warning && !warning->text) {
        warning->text = pool_keep(&warnings->pool, text);
        warning->ranks = RANGES_EMPTY;
    }
    return warning;
}

void warn(struct warnings *warnings, uint32_t rank, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    struct warning *warning = warning_for(warnings, text);
    if (warning && rank != WHOLE_JOB)
        ranges_add(&warning->ranks, rank, rank);
}

void warn_ranks(struct warnings *warnings, const struct array *ranks, const char *text)
{
    struct warning *warning = ranks->count ? warning_for(warnings, text) : NULL;
    ARRAY_EACH (const struct range, range, ranks)
        if (warning)
            ranges_add(&warning->ranks, range->first, range->last);
}

void warnings_pack(const struct warnings *warnings, struct buffer *out)
{
    SCOPED(buffer) ranks = {0};
    TABLE_EACH (const struct warning, warning, &warnings->entries) {
        buffer_clear(&ranks);
        ranges_format(&warning->ranks, 0, &ranks);
        record_write(out, &warning_layout,
                     &(struct warning_record){warning->text, buffer_text(&ranks)});
    }
}

void warnings_absorb(struct warnings *warnings, const struct section *section)
{
    struct warning_record record;
    struct warning *warning = record_read(section, &warning_layout, &record, NULL)
                                  ? warning_for(warnings, record.text)
                                  : NULL;
    if (warning)
        ranges_parse(&warning->ranks, record.ranks);
}

static int by_scope_and_text(const void *left, const void *right)
{
    const struct warning *a = left;
    const struct warning *b = right;
    int order = COMPARE(a->ranks.count > 0, b->ranks.count > 0);
    return order ? order : strcmp(a->text, b->text);
}

struct array warnings_texts(struct warnings *warnings)
{
    struct array texts = ARRAY_OF(const char *);
    SCOPED(buffer) text = {0};
    table_sort(&warnings->entries, by_scope_and_text);
    TABLE_EACH (const struct warning, warning, &warnings->entries) {
        buffer_clear(&text);
        if (warning->ranks.count) {
            buffer_format(&text, ranges_count(&warning->ranks) == 1 ? "Rank " : "Ranks ");
            ranges_format(&warning->ranks, MAX_SHOWN_RANGES, &text);
            buffer_format(&text, ": ");
        }
        const char *whole = pool_format(&warnings->pool, "%s%s", buffer_text(&text), warning->text);
        array_push(&texts, &whole);
    }
    return texts;
}
