#include "core/loader/patch.h"

#include <string.h>
#include <sys/mman.h>

static int protect(const struct mapping *mapping, int protection)
{
    return mprotect((void *)mapping->start, mapping->end - mapping->start, protection);
}

/* The kernel is asked, since other tools may have changed what the program headers say. */
static int make_writable(struct patch *patch, uintptr_t address)
{
    if (!patch->opened.key_words)
        *patch = (struct patch){mappings_read(), TABLE_OF(struct mapping, 1)};
    if (!patch->mappings.list.count)
        return error_set_errno(&patch->error, "cannot read /proc/self/maps");
    const struct mapping *mapping = mapping_at(&patch->mappings, address);
    if (mapping && (mapping->protection & PROT_WRITE || table_find(&patch->opened, mapping)))
        return 0;
    if (!mapping || !table_get(&patch->opened, mapping))
        return error_set(&patch->error, "out of memory");
    table_put(&patch->opened, mapping);
    if (protect(mapping, mapping->protection | PROT_WRITE) < 0)
        return error_set_errno(&patch->error, "cannot change a library's tables in memory");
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
    TABLE_EACH (const struct mapping, mapping, &patch->opened)
        protect(mapping, mapping->protection);
    table_free(&patch->opened);
    mappings_free(&patch->mappings);
    return error_is_set(&patch->error) ? error_set(error, "%s", patch->error.text) : 0;
}

void patch_import(struct patch *patch, const struct link_map *library, const char *name,
                  void *replacement)
{
    REFERENCE_EACH (reference, library)
        if (strcmp(reference.name, name) == 0)
            patch_word(patch, reference.place, (uintptr_t)replacement);
}
