#include "core/loader/patch.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

#include "util/files.h"

struct mapping {
    uint64_t start, end;
    int protection;
    bool is_opened;
};

/* The kernel is asked, since other tools may have changed what the program headers say. */
static void read_mappings(struct patch *patch)
{
    struct buffer text = {0};
    patch->mappings = ARRAY_OF(struct mapping);
    if (file_read("/proc/self/maps", &text) < 0)
        error_set_errno(&patch->error, "cannot read /proc/self/maps");
    for (const char *line = buffer_text(&text); strchr(line, '\n'); line = strchr(line, '\n') + 1) {
        char *rest;
        struct mapping mapping = {.start = strtoumax(line, &rest, 16)};
        mapping.end = strtoumax(rest + 1, &rest, 16);
        mapping.protection = (rest[1] == 'r' ? PROT_READ : 0) | (rest[2] == 'w' ? PROT_WRITE : 0) |
                             (rest[3] == 'x' ? PROT_EXEC : 0);
        array_push(&patch->mappings, &mapping);
    }
    buffer_free(&text);
}

static int protect(const struct mapping *mapping, int protection)
{
    return mprotect((void *)mapping->start, mapping->end - mapping->start, protection);
}

static int make_writable(struct patch *patch, uintptr_t address)
{
    if (!patch->mappings.item_size)
        read_mappings(patch);
    const size_t count = array_count_up_to(&patch->mappings, address);
    struct mapping *mapping = count ? array_at(&patch->mappings, count - 1) : NULL;
    if (!mapping || address >= mapping->end)
        return error_set(&patch->error, "out of memory");
    if (mapping->protection & PROT_WRITE || mapping->is_opened)
        return 0;
    if (protect(mapping, mapping->protection | PROT_WRITE) < 0)
        return error_set_errno(&patch->error, "cannot change a library's tables in memory");
    mapping->is_opened = true;
    return 0;
}

/* The loader also stores addresses in AddressSanitizer's own tables, which count as out of bounds.
 */
__attribute__((no_sanitize_address)) void patch_word(struct patch *patch, const uintptr_t *place,
                                                     uintptr_t value)
{
    if (*place != value && !error_is_set(&patch->error) &&
        make_writable(patch, (uintptr_t)place) == 0)
        __atomic_store_n((uintptr_t *)place, value, __ATOMIC_RELEASE);
}

int patch_finish(struct patch *patch, struct error *error)
{
    ARRAY_EACH (const struct mapping, mapping, &patch->mappings)
        if (mapping->is_opened)
            protect(mapping, mapping->protection);
    array_free(&patch->mappings);
    return error_is_set(&patch->error) ? error_set(error, "%s", patch->error.text) : 0;
}

struct import {
    struct patch *patch;
    const char *name;
    void *replacement;
};

static void replace_import(void *context, const struct reference *reference)
{
    const struct import *import = context;
    if (strcmp(reference->name, import->name) == 0)
        patch_word(import->patch, reference->place, (uintptr_t)import->replacement);
}

void patch_import(struct patch *patch, const struct link_map *library, const char *name,
                  void *replacement)
{
    const struct dynamic object = dynamic_of(library);
    dynamic_visit_references(&object, replace_import, &(struct import){patch, name, replacement});
}
