#include "analysis/model/profile_table.h"

#include "analysis/engine/tags.h"
#include "util/common.h"
#include "util/hash.h"

static const struct layout row_layout = LAYOUT(RECORD_PROFILE_ROW, struct profile_row, name);

struct row_times {
    uint64_t key;
    struct array times;
};

void profile_table_init(struct profile_table *table)
{
    *table = (struct profile_table){TABLE_OF(struct profile_row, 1), TABLE_OF(struct row_times, 1)};
}

void profile_table_free(struct profile_table *table)
{
    TABLE_EACH (struct row_times, row, &table->times)
        array_free(&row->times);
    table_free(&table->times);
    table_free(&table->rows);
    pool_free(&table->pool);
}

uint64_t profile_row_key(const struct profile_row *row)
{
    const char *texts[] = {row->name,   row->function, row->file,
                           row->module, row->after,    row->before};
    uint64_t key = hash_word(hash_word(row->kind, row->line), row->number);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        key = hash_text(key, texts[i] ? texts[i] : "");
    return key;
}

static void combine(struct profile_table *table, const struct profile_row *more)
{
    struct profile_row *row = table_get(&table->rows, &more->key);
    if (!row)
        return;
    if (!row->name) {
        *row = *more;
        const char **texts[] = {&row->name,  &row->function, &row->file,   &row->module,
                                &row->after, &row->before,   &row->library};
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            *texts[i] = pool_keep(&table->pool, *texts[i]);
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
    row->total_min_ns = MIN(row->total_min_ns, more->total_min_ns);
    if (more->total_max_ns > row->total_max_ns) {
        row->total_max_ns = more->total_max_ns;
        row->total_max_rank = more->total_max_rank;
    }
}

void profile_table_add(struct profile_table *table, struct profile_row row)
{
    row.key = profile_row_key(&row);
    combine(table, &row);
}

static void add_time(struct profile_table *table, uint64_t key, struct rank_time time)
{
    struct row_times *row = table_get(&table->times, &key);
    if (!row)
        return;
    row->times.item_size = sizeof time;
    struct rank_time *last = array_last(&row->times);
    if (last && last->rank == time.rank)
        *last = (struct rank_time){time.rank, last->ns + time.ns, last->part_ns + time.part_ns};
    else
        array_push(&row->times, &time);
}

void profile_table_add_of(struct profile_table *table, struct profile_row row, uint64_t rank,
                          uint64_t part_ns)
{
    row.key = profile_row_key(&row);
    combine(table, &row);
    add_time(table, row.key, (struct rank_time){rank, row.total_ns, part_ns});
}

const struct array *profile_row_times(const struct profile_table *table,
                                      const struct profile_row *row)
{
    static const struct array none = {.item_size = sizeof(struct rank_time)};
    const struct row_times *found = table_find(&table->times, &row->key);
    return found ? &found->times : &none;
}

struct rank_time profile_time_of(const struct profile_table *table, struct profile_row names,
                                 uint64_t rank)
{
    names.key = profile_row_key(&names);
    const struct array *times = profile_row_times(table, &names);
    const size_t count = array_count_up_to(times, rank);
    const struct rank_time *time = count ? array_at(times, count - 1) : NULL;
    return time && time->rank == rank ? *time : (struct rank_time){rank};
}

void profile_table_add_rank(struct profile_table *table, const struct profile_table *of_rank,
                            uint32_t rank)
{
    TABLE_EACH (const struct profile_row, own, &of_rank->rows) {
        struct profile_row row = *own;
        row.ranks = 1;
        row.rank_min_ns = row.rank_max_ns = profile_row_ns(&row);
        row.total_min_ns = row.total_max_ns = row.total_ns;
        row.max_rank = row.total_max_rank = rank;
        combine(table, &row);
    }
}

void profile_table_move_largest(struct profile_table *table, struct profile_table *from,
                                size_t most, uint64_t rank)
{
    profile_table_sort(from);
    for (size_t i = 0; i < from->rows.entries.count; i++) {
        struct profile_row row = *(struct profile_row *)array_at(&from->rows.entries, i);
        if (i >= most)
            row = (struct profile_row){
                .kind = row.kind, .name = NAME_OTHER, .total_ns = row.total_ns};
        profile_table_add_of(table, row, rank, row.among_threads_ns);
    }
    table_free(&from->rows);
}

void profile_table_replace_kind(struct profile_table *table, enum profile_row_kind kind,
                                const struct profile_table *more)
{
    struct table kept = TABLE_OF(struct profile_row, 1);
    TABLE_EACH (const struct profile_row, row, &table->rows)
        if (row->kind != kind)
            table_put(&kept, row);
    table_free(&table->rows);
    table->rows = kept;
    TABLE_EACH (const struct profile_row, row, &more->rows)
        combine(table, row);
    profile_table_sort(table);
}

const struct profile_row *profile_table_find(const struct profile_table *table,
                                             struct profile_row names)
{
    return table_find(&table->rows, &(uint64_t){profile_row_key(&names)});
}

void profile_table_pack(const struct profile_table *table, struct buffer *out)
{
    record_write_all(out, &row_layout, &table->rows.entries);
    SCOPED(buffer) body = {0};
    TABLE_EACH (const struct row_times, row, &table->times) {
        buffer_clear(&body);
        buffer_put_varint(&body, row->key);
        ARRAY_EACH (const struct rank_time, time, &row->times) {
            buffer_put_varint(&body, time->rank);
            buffer_put_varint(&body, time->ns);
            buffer_put_varint(&body, time->part_ns);
        }
        section_write(out, RECORD_RANK_TIMES, body.data, body.size);
    }
}

static void absorb_times(struct profile_table *table, struct cursor in)
{
    const uint64_t key = cursor_varint(&in);
    while (in.left) {
        struct rank_time time = {cursor_varint(&in)};
        time.ns = cursor_varint(&in);
        time.part_ns = cursor_varint(&in);
        add_time(table, key, time);
    }
}

void profile_table_absorb(struct profile_table *table, const struct section *section)
{
    struct profile_row row;
    if (record_read(section, &row_layout, &row, NULL))
        combine(table, &row);
    else if (section->tag == RECORD_RANK_TIMES)
        absorb_times(table, section->body);
}

static void absorb_rows(void *table, struct cursor in)
{
    for (struct section section; section_next(&in, &section);)
        profile_table_absorb(table, &section);
}

static void pack_rows(void *table, struct buffer *out)
{
    profile_table_pack(table, out);
}

const struct reduction profile_table_reduction = {absorb_rows, pack_rows};

static int by_kind_and_size(const void *left, const void *right)
{
    const struct profile_row *a = left;
    const struct profile_row *b = right;
    const int orders[] = {
        COMPARE(a->kind, b->kind),         COMPARE(profile_row_ns(b), profile_row_ns(a)),
        COMPARE(b->total_ns, a->total_ns), COMPARE(b->calls, a->calls),
        COMPARE(b->bytes, a->bytes),       COMPARE(b->collectives, a->collectives),
        COMPARE(a->key, b->key),
    };
    size_t first = 0;
    while (first + 1 < COUNT_OF(orders) && !orders[first])
        first++;
    return orders[first];
}

void profile_table_sort(struct profile_table *table)
{
    table_sort(&table->rows, by_kind_and_size);
}
