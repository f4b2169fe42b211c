/* Workers only note what they saw, since cmocka's checks belong on the main thread. */

#include <string.h>

#include "analysis/engine/exchange_threads.h"
#include "analysis/engine/shuffle.h"
#include "support/testing.h"

#define MAX_WORKERS 7
#define ROUNDS 3
#define RECORDS UINT64_C(12000) /* From each worker to each, which is more than one batch. */

struct seen {
    uint32_t worker;
    char gathered[MAX_WORKERS + 1];
    uint64_t greatest;
    uint64_t round, strays;
    uint64_t counts[ROUNDS][MAX_WORKERS], sums[ROUNDS][MAX_WORKERS];
};

static void append(void *letters, struct cursor packed)
{
    buffer_put(letters, packed.next, packed.left);
}

static void pack(void *letters, struct buffer *packed)
{
    append(packed, cursor_over(letters));
}

static void use_tree(struct exchange *exchange, void *all)
{
    struct seen *seen = (struct seen *)all + exchange->worker;
    struct buffer letters = {0};
    buffer_format(&letters, "%c", 'a' + exchange->worker);
    exchange_reduce(exchange, &(struct reduction){append, pack}, &letters);
    exchange_broadcast(exchange, &letters);
    memcpy(seen->gathered, letters.data, MIN(letters.size, MAX_WORKERS));
    buffer_free(&letters);
    seen->greatest = exchange_max(exchange, exchange->worker == exchange->workers / 2 ? 99 : 5);
}

TEST(reduce_keeps_the_order_and_broadcast_reaches_all)
{
    for (uint32_t workers = 1; workers <= MAX_WORKERS; workers++) {
        struct seen all[MAX_WORKERS] = {0};
        exchange_run_threads(workers, use_tree, all);
        for (uint32_t i = 0; i < workers; i++) {
            assert_string_equal(all[i].gathered, path_format("%.*s", (int)workers, "abcdefg").text);
            assert_int_equal(all[i].greatest, 99);
        }
    }
}

struct parcel {
    uint64_t round, from, to, number;
};

static void deliver(void *context, struct rows rows)
{
    struct seen *seen = context;
    for (const uint64_t *row = rows.first; row < rows.end; row++) {
        const struct parcel *parcel = ROW_AS(struct parcel, row);
        seen->strays += parcel->to != seen->worker || parcel->round != seen->round;
        seen->counts[seen->round][parcel->from]++;
        seen->sums[seen->round][parcel->from] += parcel->number;
    }
}

static void use_shuffles(struct exchange *exchange, void *all)
{
    struct seen *seen = (struct seen *)all + exchange->worker;
    seen->worker = exchange->worker;
    const struct run run = {.ranks = exchange->workers, .read_only = true};
    struct worker worker = worker_for(&run, exchange, 0);
    for (; seen->round < ROUNDS; seen->round++) {
        struct shuffle shuffle;
        worker.max_direct_workers = seen->round % 2 ? 0 : MAX_DIRECT_WORKERS;
        shuffle_open(&shuffle, &worker, sizeof(struct parcel), deliver, seen);
        for (uint64_t number = 1; number <= RECORDS; number++)
            for (uint32_t to = 0; to < exchange->workers; to++)
                shuffle_put(&shuffle, to, &(struct parcel){seen->round, seen->worker, to, number});
        shuffle_close(&shuffle);
    }
}

TEST(shuffles_in_a_row_deliver_each_record_once_in_one_hop_or_two)
{
    for (uint32_t workers = 1; workers <= MAX_WORKERS; workers++) {
        struct seen all[MAX_WORKERS] = {0};
        exchange_run_threads(workers, use_shuffles, all);
        for (const struct seen *seen = all; seen < all + workers; seen++) {
            assert_int_equal(seen->strays, 0);
            for (uint32_t i = 0; i < ROUNDS * workers; i++) {
                assert_int_equal(seen->counts[i / workers][i % workers], RECORDS);
                assert_int_equal(seen->sums[i / workers][i % workers], RECORDS * (RECORDS + 1) / 2);
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reduce_keeps_the_order_and_broadcast_reaches_all),
        cmocka_unit_test(shuffles_in_a_row_deliver_each_record_once_in_one_hop_or_two),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
