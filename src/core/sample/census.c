#include "core/sample/census.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/sample/thread_hook.h"
#include "util/table.h"

static struct table list_threads(void)
{
    struct table threads = TABLE_OF(uint64_t, 1);
    DIR *tasks = opendir("/proc/self/task");
    for (const struct dirent *task; tasks && (task = readdir(tasks));)
        if (task->d_name[0] != '.')
            table_get(&threads, &(uint64_t){strtoull(task->d_name, NULL, 10)});
    if (tasks)
        closedir(tasks);
    return threads;
}

void census_visit_all(thread_visit *visit)
{
    struct table threads = list_threads();
    TABLE_EACH (const uint64_t, thread, &threads)
        visit((pid_t)*thread);
    table_free(&threads);
}

/* The sampler's handler needs thread-local storage, which a raw clone and the kernel's workers
 * lack. glibc gives each of its threads a list of robust locks. */
static bool is_of_glibc(pid_t thread_id)
{
    void *list = NULL;
    size_t size;
    return syscall(SYS_get_robust_list, thread_id, &list, &size) == 0 && list;
}

void census_visit_strays(bool (*is_known)(pid_t thread_id), thread_visit *visit)
{
    static struct table suspects = TABLE_OF(uint64_t, 1);
    struct table before = suspects;
    struct table threads = list_threads();
    suspects = TABLE_OF(uint64_t, 1);
    TABLE_EACH (const uint64_t, thread, &threads) {
        const pid_t id = (pid_t)*thread;
        if (is_known(id) || is_internal_thread(id) || !is_of_glibc(id))
            continue;
        if (table_find(&before, thread))
            visit(id);
        else
            table_get(&suspects, thread);
    }
    table_free(&threads);
    table_free(&before);
}
