#include "output/page/pairs.h"

#define PAIR_KEY_WORDS 2
#define ROWS_BETWEEN_TRIMS 65536

struct pair {
    uint64_t sender, receiver;
    uint64_t messages, bytes;
};

struct heavy_pairs heavy_pairs_of(size_t most)
{
    return (struct heavy_pairs){most, TABLE_OF(struct pair_size, PAIR_KEY_WORDS + 1)};
}

static int by_ranks(const struct pair *a, const struct pair *b)
{
    return a->sender != b->sender ? COMPARE(a->sender, b->sender)
                                  : COMPARE(a->receiver, b->receiver);
}

static int most_bytes_first(const void *left, const void *right)
{
    const struct pair *a = left;
    const struct pair *b = right;
    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : by_ranks(a, b);
}

static int most_messages_first(const void *left, const void *right)
{
    const struct pair *a = left;
    const struct pair *b = right;
    return a->messages != b->messages ? COMPARE(b->messages, a->messages) : by_ranks(a, b);
}

static void keep_first(struct table *all, int (*compare)(const void *, const void *), size_t most,
                       struct table *kept)
{
    table_sort(all, compare);
    for (size_t i = 0; i < MIN(most, all->entries.count); i++)
        table_put(kept, array_at(&all->entries, i));
}

static void trim(struct heavy_pairs *pairs)
{
    SCOPED(table) all = TABLE_OF(struct pair, PAIR_KEY_WORDS);
    SCOPED(table) kept = TABLE_OF(struct pair, PAIR_KEY_WORDS);
    SCOPED(table) sizes = pairs->sizes;
    TABLE_EACH (const struct pair_size, size, &sizes)
        table_add_sums(&all,
                       &(struct pair){size->sender, size->receiver, size->messages, size->bytes});
    keep_first(&all, most_bytes_first, pairs->most, &kept);
    keep_first(&all, most_messages_first, pairs->most, &kept);
    pairs->sizes = heavy_pairs_of(0).sizes;
    TABLE_EACH (const struct pair_size, size, &sizes)
        if (table_find(&kept, size))
            table_put(&pairs->sizes, size);
    pairs->trimmed_rows = pairs->sizes.entries.count;
    pairs->lacks_some |= kept.entries.count < all.entries.count;
}

void heavy_pairs_end_sender(struct heavy_pairs *pairs)
{
    if (pairs->sizes.entries.count > pairs->trimmed_rows + ROWS_BETWEEN_TRIMS)
        trim(pairs);
}

bool heavy_pairs_finish(struct heavy_pairs *pairs, struct columns *rows)
{
    trim(pairs);
    TABLE_EACH (const struct pair_size, size, &pairs->sizes)
        COLUMNS_ADD(rows, (int64_t)size->sender, (int64_t)size->receiver, (int64_t)size->bits,
                    (int64_t)size->messages, (int64_t)size->bytes);
    table_free(&pairs->sizes);
    return !pairs->lacks_some;
}
