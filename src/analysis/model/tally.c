#include "analysis/model/tally.h"

#include "analysis/engine/tags.h"
#include "util/common.h"
#include "util/hash.h"

static const struct layout row_layout = LAYOUT(RECORD_TALLY_ROW, struct tally_row, name);

void tally_init(struct tally *tally)
{
    *tally = (struct tally){.rows = TABLE_OF(struct tally_row, 1)};
}

void tally_free(struct tally *tally)
{
    table_free(&tally->rows);
    pool_free(&tally->pool);
}

uint64_t tally_key(const struct tally_row *row)
{
    const char *texts[] = {row->name,   row->function, row->file,
                           row->module, row->after,    row->before};
    uint64_t key = hash_word(hash_word(row->kind, row->line), row->number);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        key = hash_text(key, texts[i] ? texts[i] : "");
    return key;
}

static void combine(struct tally *tally, const struct tally_row *more)
{
    struct tally_row *row = table_get(&tally->rows, &more->key);
    if (!row)
        return;
    if (!row->name) {
        *row = *more;
        const char **texts[] = {&row->name,   &row->function, &row->file,
                                &row->module, &row->after,    &row->before};
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            *texts[i] = pool_keep(&tally->pool, *texts[i]);
        return;
    }
    if (more->calls && (!row->calls || more->min_ns < row->min_ns))
        row->min_ns = more->min_ns;
    if (more->max_ns > row->max_ns) {
        row->max_ns = more->max_ns;
        row->worst = more->worst;
    }
    if (more->calls) {
        row->least = row->calls ? MIN(row->least, more->least) : more->least;
        row->greatest = row->calls ? MAX(row->greatest, more->greatest) : more->greatest;
    }
    row->sum += more->sum;
    row->calls += more->calls;
    row->bytes += more->bytes;
    row->inward += more->inward;
    row->inward_bytes += more->inward_bytes;
    row->collectives += more->collectives;
    row->collective_bytes += more->collective_bytes;
    row->epochs += more->epochs;
    row->total_ns += more->total_ns;
    row->self_ns += more->self_ns;
    row->ranks += more->ranks;
    row->rank_min_ns = MIN(row->rank_min_ns, more->rank_min_ns);
    if (more->rank_max_ns > row->rank_max_ns) {
        row->rank_max_ns = more->rank_max_ns;
        row->max_rank = more->max_rank;
    }
}

void tally_add(struct tally *tally, struct tally_row row)
{
    row.key = tally_key(&row);
    combine(tally, &row);
}

void tally_add_rank(struct tally *tally, const struct tally *of_rank, uint32_t rank)
{
    TABLE_EACH (const struct tally_row, own, &of_rank->rows) {
        struct tally_row row = *own;
        row.ranks = 1;
        row.rank_min_ns = row.rank_max_ns = tally_time_ns(&row);
        row.max_rank = rank;
        combine(tally, &row);
    }
}

void tally_move_largest(struct tally *tally, struct tally *from, size_t most, uint64_t number)
{
    tally_sort(from);
    for (size_t i = 0; i < from->rows.entries.count; i++) {
        struct tally_row row = *(struct tally_row *)array_at(&from->rows.entries, i);
        if (i >= most)
            row = (struct tally_row){
                .kind = row.kind, .name = TALLY_OTHER_NAME, .total_ns = row.total_ns};
        row.number = number;
        tally_add(tally, row);
    }
    table_free(&from->rows);
}

void tally_remove_kind(struct tally *tally, enum tally_kind kind)
{
    struct table kept = TABLE_OF(struct tally_row, 1);
    TABLE_EACH (const struct tally_row, row, &tally->rows)
        if (row->kind != kind)
            table_put(&kept, row);
    table_free(&tally->rows);
    tally->rows = kept;
}

const struct tally_row *tally_find(const struct tally *tally, struct tally_row names)
{
    return table_find(&tally->rows, &(uint64_t){tally_key(&names)});
}

void tally_pack(const struct tally *tally, struct buffer *out)
{
    record_write_all(out, &row_layout, &tally->rows.entries);
}

void tally_absorb(struct tally *tally, const struct section *section)
{
    struct tally_row row;
    if (record_read(section, &row_layout, &row, NULL))
        combine(tally, &row);
}

static void absorb_rows(void *tally, struct cursor in)
{
    for (struct section section; section_next(&in, &section);)
        tally_absorb(tally, &section);
}

static void pack_rows(void *tally, struct buffer *out)
{
    tally_pack(tally, out);
}

const struct reduction tally_reduction = {absorb_rows, pack_rows};

static int by_kind_and_size(const void *left, const void *right)
{
    const struct tally_row *a = left;
    const struct tally_row *b = right;
    const int orders[] = {
        COMPARE(a->kind, b->kind),         COMPARE(tally_time_ns(b), tally_time_ns(a)),
        COMPARE(b->total_ns, a->total_ns), COMPARE(b->calls, a->calls),
        COMPARE(b->bytes, a->bytes),       COMPARE(b->collectives, a->collectives),
        COMPARE(a->key, b->key),
    };
    size_t first = 0;
    while (first + 1 < COUNT_OF(orders) && !orders[first])
        first++;
    return orders[first];
}

void tally_sort(struct tally *tally)
{
    table_sort(&tally->rows, by_kind_and_size);
}
