#include "util/memory_room.h"

#include <string.h>

#include "util/common.h"
#include "util/files.h"
#include "util/text.h"

#define RESERVE_ONE_IN 8
#define KIB 1024

/* The two versions of control groups. */
static const struct hierarchy {
    const char *label; /* Comes before the group's path in /proc/self/cgroup. */
    const char *mount, *limit, *usage;
    const char *caches[2]; /* Lines of memory.stat. */
} hierarchies[] = {
    {"0::", "/sys/fs/cgroup", "memory.max", "memory.current", {"\nactive_file", "\ninactive_file"}},
    {":memory:",
     "/sys/fs/cgroup/memory",
     "memory.limit_in_bytes",
     "memory.usage_in_bytes",
     {"\ntotal_active_file", "\ntotal_inactive_file"}},
};

/* Zero if there is none. */
static uint64_t number_in(const char *folder, const char *name, const char *label)
{
    char text[4096];
    return text_number_after(
        file_read_start(path_format("%s/%s", folder, name).text, text, sizeof text), label);
}

static uint64_t room_within(uint64_t limit, uint64_t used)
{
    const uint64_t allowed = limit - limit / RESERVE_ONE_IN;
    return limit ? allowed - MIN(used, allowed) : UINT64_MAX;
}

static uint64_t room_of_group(const struct hierarchy *hierarchy, const char *folder)
{
    const uint64_t limit = number_in(folder, hierarchy->limit, "");
    uint64_t used = limit ? number_in(folder, hierarchy->usage, "") : 0;
    for (size_t i = 0; used && i < COUNT_OF(hierarchy->caches); i++) {
        const uint64_t cached = number_in(folder, "memory.stat", hierarchy->caches[i]);
        used -= MIN(cached, used);
    }
    return room_within(limit, used);
}

/* Slurm limits the job and the step, which lie above the task's own group. */
static uint64_t room_of_groups(const struct hierarchy *hierarchy, const char *root)
{
    char list[4096];
    file_read_start(path_format("%s/proc/self/cgroup", root).text, list, sizeof list);
    char *group = strstr(list, hierarchy->label);
    if (!group)
        return UINT64_MAX;
    group += strlen(hierarchy->label);
    uint64_t least = UINT64_MAX;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        *end = '\0';
        const uint64_t room =
            room_of_group(hierarchy, path_format("%s%s%s", root, hierarchy->mount, group).text);
        least = MIN(least, room);
    }
    return least;
}

uint64_t memory_room_bytes(const char *root)
{
    const uint64_t total = KIB * number_in(root, "proc/meminfo", "MemTotal:");
    const uint64_t available = KIB * number_in(root, "proc/meminfo", "MemAvailable:");
    uint64_t least = room_within(total, total - MIN(available, total));
    for (size_t i = 0; i < COUNT_OF(hierarchies); i++) {
        const uint64_t room = room_of_groups(&hierarchies[i], root);
        least = MIN(least, room);
    }
    return least;
}
