#include "core/modules/mappings.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

#define DELETED " (deleted)"

/* "start-end rights offset major:minor inode path". Returns the path, or NULL if it has none. */
static const char *parse(char *line, struct file_mapping *mapping)
{
    char *path = strchr(line, '/');
    if (!path)
        return NULL;
    char *rest;
    mapping->start = strtoumax(line, &rest, 16);
    mapping->end = strtoumax(rest + 1, &rest, 16);
    mapping->is_read_only = strncmp(rest, " r-", strlen(" r-")) == 0;
    mapping->offset = strtoumax(rest + strlen(" rwxp"), &rest, 16);
    const unsigned high = (unsigned)strtoumax(rest, &rest, 16);
    mapping->device = makedev(high, (unsigned)strtoumax(rest + 1, &rest, 16));
    mapping->inode = strtoumax(rest, NULL, 10);

    size_t length = strcspn(path, "\n");
    const size_t mark = strlen(DELETED);
    mapping->is_deleted = length > mark && strncmp(path + length - mark, DELETED, mark) == 0;
    path[length - (mapping->is_deleted ? mark : 0)] = '\0';
    return path;
}

typedef bool mapping_test(const struct file_mapping *mapping, const struct file_mapping *wanted);

static bool find(mapping_test *fits, const struct file_mapping *wanted,
                 struct file_mapping *mapping, struct path *path)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    char *line = NULL;
    size_t capacity = 0;
    bool found = false;
    while (maps && !found && getline(&line, &capacity, maps) > 0) {
        const char *name = parse(line, mapping);
        found = name && fits(mapping, wanted);
        if (found && path)
            snprintf(path->text, sizeof path->text, "%s", name);
    }
    free(line);
    if (maps)
        fclose(maps);
    return found;
}

static bool holds_start(const struct file_mapping *mapping, const struct file_mapping *wanted)
{
    return mapping->start <= wanted->start && wanted->start < mapping->end;
}

bool mapping_at(uintptr_t address, struct file_mapping *mapping, struct path *path)
{
    return find(holds_start, &(struct file_mapping){address}, mapping, path);
}

static bool starts_same_file(const struct file_mapping *mapping, const struct file_mapping *wanted)
{
    return mappings_share_file(mapping, wanted) && !mapping->offset && mapping->is_read_only;
}

bool mapping_of_start(const struct file_mapping *other, struct file_mapping *mapping)
{
    return find(starts_same_file, other, mapping, NULL);
}
