#include "util/memory_room.h"

#include <string.h>

#include "support/testing.h"

#define V2 "sys/fs/cgroup/"
#define V1 "sys/fs/cgroup/memory/"

static void put(const struct path *root, const char *name, const char *text)
{
    const struct path path = path_format("%s/%s", root->text, name);
    assert_int_equal(make_folders(path_parent(path.text).text), 0);
    write_file(path.text, text, strlen(text));
}

TEST(the_tightest_limit_counts_less_its_reserve)
{
    const struct path root = scratch_create();
    assert_int_equal(memory_room_bytes(root.text), UINT64_MAX);
    put(&root, "proc/meminfo", "MemTotal:     800 kB\nMemFree: 1 kB\nMemAvailable:     600 kB\n");
    assert_int_equal(memory_room_bytes(root.text), 500 * 1024);

    put(&root, "proc/self/cgroup", "0::/job_7/step_0/task_1\n");
    put(&root, V2 "job_7/step_0/task_1/memory.max", "max\n");
    put(&root, V2 "job_7/step_0/task_1/memory.current", "100\n");
    put(&root, V2 "job_7/memory.max", "8000\n");
    put(&root, V2 "job_7/memory.current", "7500\n");
    assert_int_equal(memory_room_bytes(root.text), 0);
    put(&root, V2 "job_7/memory.stat", "anon 9\nshmem 900\ninactive_file 2000\nactive_file 300\n");
    assert_int_equal(memory_room_bytes(root.text), 1800);

    put(&root, "proc/self/cgroup", "7:cpuset:/other\n4:memory:/slurm/job_7\n0::/\n");
    put(&root, V1 "memory.limit_in_bytes", "9223372036854771712\n");
    put(&root, V1 "slurm/job_7/memory.limit_in_bytes", "1600\n");
    put(&root, V1 "slurm/job_7/memory.usage_in_bytes", "1000\n");
    put(&root, V1 "slurm/job_7/memory.stat", "cache 1\nactive_file 1\ntotal_active_file 50\n");
    assert_int_equal(memory_room_bytes(root.text), 450);
    scratch_remove(root.text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tightest_limit_counts_less_its_reserve),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
