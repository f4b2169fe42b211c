#include "util/files.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "support/testing.h"

static void assert_holds(const char *path, const char *text)
{
    struct buffer contents = {0};
    assert_int_equal(file_read(path, &contents), 0);
    assert_string_equal(buffer_text(&contents), text);
    buffer_free(&contents);
}

struct rival {
    pthread_t thread;
    pthread_barrier_t *start;
    const char *path;
    char text[2];
    int failure;
};

static void *compete(void *argument)
{
    struct rival *rival = argument;
    pthread_barrier_wait(rival->start);
    rival->failure = file_create_once(rival->path, rival->text) == 0 ? 0 : errno;
    return NULL;
}

TEST(one_of_many_creates_the_file_and_no_draft_stays)
{
    for (int round = 0; round < 20; round++) {
        struct path folder = scratch_create();
        struct path path = path_format("%s/claim", folder.text);
        struct rival rivals[6];
        pthread_barrier_t start;
        pthread_barrier_init(&start, NULL, COUNT_OF(rivals));
        for (size_t i = 0; i < COUNT_OF(rivals); i++) {
            rivals[i] = (struct rival){.start = &start, path.text, {(char)('a' + i)}};
            assert_int_equal(pthread_create(&rivals[i].thread, NULL, compete, &rivals[i]), 0);
        }
        for (size_t i = 0; i < COUNT_OF(rivals); i++)
            pthread_join(rivals[i].thread, NULL);
        int winners = 0;
        for (size_t i = 0; i < COUNT_OF(rivals); i++) {
            winners += !rivals[i].failure;
            if (rivals[i].failure)
                assert_int_equal(rivals[i].failure, EEXIST);
            else
                assert_holds(path.text, rivals[i].text);
        }
        assert_int_equal(winners, 1);
        pthread_barrier_destroy(&start);
        assert_int_equal(unlink(path.text), 0);
        assert_int_equal(rmdir(folder.text), 0);
    }
}

TEST(a_file_needs_its_folder)
{
    struct path folder = scratch_create();
    struct path path = path_format("%s/a/b/file", folder.text);
    struct error error = {0};
    assert_int_equal(file_create_once(path.text, "x"), -1);
    assert_int_equal(errno, ENOENT);
    assert_int_equal(file_replace(path.text, "x", 1, &error), -1);
    assert_contains(error.text, path.text);

    assert_int_equal(make_folders(path_format("%s/a/b", folder.text).text), 0);
    assert_int_equal(file_create_once(path.text, "first"), 0);
    assert_int_equal(file_replace(path.text, "new", 3, &error), 0);
    assert_holds(path.text, "new");
    scratch_remove(folder.text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_of_many_creates_the_file_and_no_draft_stays),
        cmocka_unit_test(a_file_needs_its_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
