#include "util/table.h"

#include <stdbool.h>

#include "support/testing.h"

struct entry {
    uint64_t high, low, value;
};

enum {
    KEYS = 600
};

/* Keys differ in only one of their words, and there only in the high bits or the low ones. */
static struct entry entry_for(uint64_t key, uint64_t value)
{
    return (struct entry){key / 20 << 50, key % 20, value};
}

static void assert_holds(const struct table *table, const uint64_t *model)
{
    size_t count = 0;
    for (uint64_t key = 0; key < KEYS; key++) {
        struct entry wanted = entry_for(key, 0);
        const struct entry *found = table_find(table, &wanted);
        assert_int_equal(found ? found->value : 0, model[key]);
        count += model[key] != 0;
    }
    assert_int_equal(table->entries.count, count);
}

TEST(agrees_with_an_array_under_random_changes)
{
    struct table table = TABLE_OF(struct entry, 2);
    uint64_t model[KEYS] = {0};
    uint64_t random = 1;
    for (uint64_t step = 1; step <= 60000; step++) {
        uint64_t key = random_below(&random, KEYS);
        struct entry entry = entry_for(key, step);
        const uint64_t removing_percent = step / 5000 % 2 ? 90 : 20;
        if (random_below(&random, 100) < removing_percent) {
            struct entry *found = table_find(&table, &entry);
            if (found)
                table_remove(&table, found);
            model[key] = 0;
        } else if (step % 2) {
            table_put(&table, &entry);
            model[key] = step;
        } else {
            struct entry *got = table_get(&table, &entry);
            assert_int_equal(got->value, model[key]);
            got->value = model[key] = step;
        }
        if (step % 100 == 0)
            assert_holds(&table, model);
    }
    table_free(&table);
}

static int by_value(const void *a, const void *b)
{
    return COMPARE(((const struct entry *)a)->value, ((const struct entry *)b)->value);
}

TEST(sorted_entries_can_still_be_found)
{
    struct table table = TABLE_OF(struct entry, 2);
    uint64_t model[KEYS];
    for (uint64_t key = 0; key < KEYS; key++) {
        model[key] = KEYS - key;
        struct entry entry = entry_for(key, model[key]);
        table_put(&table, &entry);
    }
    table_sort(&table, by_value);
    uint64_t next = 1;
    TABLE_EACH (const struct entry, entry, &table)
        assert_int_equal(entry->value, next++);
    assert_holds(&table, model);
    table_free(&table);
    assert_holds(&table, (uint64_t[KEYS]){0});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_an_array_under_random_changes),
        cmocka_unit_test(sorted_entries_can_still_be_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
