#include "util/ownership.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/testing.h"

#define STRANGER 4321

/* On a mount that squashes or maps ids, the user's files have another id than the process. */
static uid_t shift;

uid_t geteuid(void)
{
    return (uid_t)syscall(SYS_geteuid) + shift;
}

static int enter_scratch(void **state)
{
    static struct path folder;
    folder = scratch_create();
    *state = folder.text;
    shift = 0;
    umask(022);
    return chdir(folder.text);
}

static int leave_scratch(void **state)
{
    const int status = chdir("/");
    scratch_remove(*state);
    return status;
}

static void make_folder(const char *path, mode_t mode)
{
    assert_int_equal(mkdir(path, 0), 0);
    assert_int_equal(chmod(path, mode), 0);
}

static void give_away(const char *path)
{
    if (lchown(path, STRANGER, STRANGER) < 0)
        skip();
}

TEST(the_users_own_are_known_under_any_id)
{
    write_file("file", "x", 1);
    make_folder("folder", 02775);
    assert_int_equal(symlink("folder", "link"), 0);
    assert_int_equal(symlink("loop", "loop"), 0);
    for (shift = 0; shift < 2; shift++) {
        assert_true(is_own("file", S_IFREG) && is_own("folder", S_IFDIR));
        assert_false(is_own("file", S_IFDIR) || is_own("link", S_IFDIR) || is_own("no", S_IFREG));
        assert_true(folder_is_trusted("folder") && folder_is_trusted("link/"));
        assert_true(folder_is_trusted(".") && folder_is_trusted("link/../folder/."));
        assert_false(folder_is_trusted("file") || folder_is_trusted("no") ||
                     folder_is_trusted("loop") || folder_is_trusted(""));
    }
    assert_int_equal(rmdir("folder"), 0);
}

TEST(a_folder_that_is_open_to_all_is_trusted_only_where_new_ones_are_too)
{
    make_folder("open", 0777);
    make_folder("sticky", 01777);
    assert_false(folder_is_trusted("open"));
    assert_true(folder_is_trusted("sticky"));
    umask(0);
    assert_true(folder_is_trusted("open"));
}

TEST(a_colleague_may_own_the_way_and_not_its_end)
{
    make_folder("project", 02775);
    make_folder("project/mine", 0755);
    make_folder("public", 01777);
    assert_int_equal(symlink(".", "project/scratch") | symlink("mine", "project/planted") |
                         symlink("../project", "public/planted") |
                         symlink("project/planted", "detour"),
                     0);
    const char *theirs[] = {"project", "project/scratch", "project/planted", "public/planted"};
    for (size_t i = 0; i < COUNT_OF(theirs); i++)
        give_away(theirs[i]);
    for (shift = 0; shift < 2; shift++) {
        assert_true(folder_is_trusted("project/mine") && folder_is_trusted("project/scratch/mine"));
        assert_false(is_own("project", S_IFDIR) || folder_is_trusted("project"));
        assert_false(folder_is_trusted("project/planted") ||
                     folder_is_trusted("project/planted/."));
        assert_false(folder_is_trusted("detour") || folder_is_trusted("public/planted/mine"));
    }
}

/* The kernel says where each path leads. */
TEST(links_are_followed_as_the_kernel_does)
{
    static const char *const steps[] = {"a", "b", "up", "deep", "far", ".", "..", ""};
    const char *root = *state;
    assert_int_equal(make_folders("a/b") | make_folders("b/a"), 0);
    assert_int_equal(symlink("..", "a/up") | symlink("a/b/", "deep") |
                         symlink("../deep", "b/deep") |
                         symlink(path_format("%s/b", root).text, "a/b/far"),
                     0);
    uint64_t random = 1;
    int existing = 0;
    for (int round = 0; round < 5000; round++) {
        struct path path = path_format(".");
        for (uint64_t left = random_below(&random, 6); left; left--)
            path = path_format("%s/%s", path.text, steps[random_below(&random, COUNT_OF(steps))]);
        struct stat expected;
        struct stat found;
        struct path plain;
        if (stat(path.text, &expected) < 0)
            continue;
        existing++;
        assert_true(path_follow_trusted(path.text, &plain));
        assert_int_equal(lstat(plain.text, &found), 0);
        assert_int_equal(found.st_ino, expected.st_ino);
    }
    assert_true(existing > 1000);
}

int main(void)
{
#define IN_SCRATCH(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(the_users_own_are_known_under_any_id),
        IN_SCRATCH(a_folder_that_is_open_to_all_is_trusted_only_where_new_ones_are_too),
        IN_SCRATCH(a_colleague_may_own_the_way_and_not_its_end),
        IN_SCRATCH(links_are_followed_as_the_kernel_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
