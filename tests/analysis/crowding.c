#include "analysis/profile/crowding.h"

#include <string.h>

#include "support/testing.h"

#define ON(host_name, core_list)                                                                   \
    {                                                                                              \
        .readable = true, .host = (host_name), .cores = (core_list)                                \
    }
#define WARNED(expected, ...)                                                                      \
    assert_warned(expected, (struct rank_row[]){__VA_ARGS__},                                      \
                  sizeof((struct rank_row[]){__VA_ARGS__}) / sizeof(struct rank_row))

/* `expected` is a part of the only warning, or NULL for none. */
static void assert_warned(const char *expected, struct rank_row *rows, size_t count)
{
    for (size_t i = 0; i < count; i++)
        rows[i].rank = i;
    struct warnings warnings;
    warnings_init(&warnings);
    warn_of_crowding(&(struct array){rows, count, count, sizeof *rows}, &warnings);
    struct array texts = warnings_texts(&warnings);
    assert_int_equal(texts.count, expected != NULL);
    if (expected)
        assert_contains(*(const char **)texts.items, expected);
    array_free(&texts);
    warnings_free(&warnings);
}

TEST(enough_cores_give_no_warning)
{
    WARNED(NULL, ON("a", "0"), ON("a", "1"), ON("b", "0"));
    WARNED(NULL, ON("a", "0-1"), ON("a", "0-1"));
    WARNED(NULL, ON("a", ""), ON("a", ""), {.readable = false});
}

TEST(only_the_ranks_that_must_share_are_named)
{
    WARNED("Ranks 0,3: ranks share", ON("a", "0"), ON("b", "0"), ON("a", "1"), ON("a", "0"));
    WARNED("Ranks 0-2: ranks share", ON("a", "0"), ON("a", "1"), ON("a", "0-1"), ON("a", "2"));
}

TEST(an_unbound_rank_is_named)
{
    WARNED("Rank 1: not bound", ON("a", "0"),
           {.readable = true, .unbound = true, .host = "a", .cores = "0-7"});
}

TEST(threads_that_outnumber_their_processors_are_named)
{
    WARNED("Rank 0: its threads share a core",
           {.readable = true, .contending = 2, .host = "a", .cpus = "0", .cores = "0"},
           {.readable = true, .contending = 2, .host = "a", .cpus = "1,5", .cores = "1"});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(enough_cores_give_no_warning),
        cmocka_unit_test(only_the_ranks_that_must_share_are_named),
        cmocka_unit_test(an_unbound_rank_is_named),
        cmocka_unit_test(threads_that_outnumber_their_processors_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
