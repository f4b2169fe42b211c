#include "core/loader/mappings.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "util/files.h"

#define DELETED " (deleted)"

/* "start-end rights offset major:minor inode path" */
static struct mapping parse(char *line)
{
    char *rest;
    struct mapping mapping = {.start = strtoumax(line, &rest, 16), .path = strchr(line, '/')};
    mapping.end = strtoumax(rest + 1, &rest, 16);
    mapping.protection = (rest[1] == 'r' ? PROT_READ : 0) | (rest[2] == 'w' ? PROT_WRITE : 0) |
                         (rest[3] == 'x' ? PROT_EXEC : 0);
    mapping.offset = strtoumax(rest + strlen(" rwxp"), &rest, 16);
    const unsigned high = (unsigned)strtoumax(rest, &rest, 16);
    mapping.device = makedev(high, (unsigned)strtoumax(rest + 1, &rest, 16));
    mapping.inode = strtoumax(rest, NULL, 10);
    char *mark = strchr(line, '\0') - strlen(DELETED);
    if (mapping.path && strcmp(mark, DELETED) == 0)
        *mark = '\0';
    return mapping;
}

struct mappings mappings_read(void)
{
    struct mappings mappings = {ARRAY_OF(struct mapping)};
    if (file_read("/proc/self/maps", &mappings.text) < 0)
        return mappings;
    char *rest = (char *)buffer_text(&mappings.text);
    while (strchr(rest, '\n')) {
        const struct mapping mapping = parse(strsep(&rest, "\n"));
        array_push(&mappings.list, &mapping);
    }
    return mappings;
}

void mappings_free(struct mappings *mappings)
{
    array_free(&mappings->list);
    buffer_free(&mappings->text);
}

const struct mapping *mapping_at(const struct mappings *mappings, uintptr_t address)
{
    const size_t count = array_count_up_to(&mappings->list, address);
    const struct mapping *mapping = count ? array_at(&mappings->list, count - 1) : NULL;
    return mapping && address < mapping->end ? mapping : NULL;
}
