#include "wrappers/dispatch/redirect.h"

#include <string.h>
#include <strings.h>

#include "core/loader/loaded.h"
#include "util/hash.h"
#include "util/memory.h"
#include "util/mpi_family.h"
#include "util/table.h"

/* MPI_x and PMPI_x often share an address, so the name is part of the key. */
struct redirection {
    uint64_t name_hash, from;
    uintptr_t to;
    const ElfW(Sym) * symbol;
    uintptr_t bias;
};

struct work {
    struct patch *patch;
    struct dynamic library;
    struct array owners; /* The struct dynamic of each object whose functions are redirected. */
    struct table redirections;
};

bool is_redirected(const struct link_map *library, const struct hooks *hooks)
{
    const struct dynamic tables = dynamic_of(library);
    const struct hook *hook = hooks->functions;
    while (strcmp(hook->name, MPI_LANDMARK) != 0)
        hook++;
    return dynamic_address(&tables, hook->name) == hook->wrapper;
}

/* A program holds its own copy of the variables that it uses, and the library uses that copy. */
static void *find_for_adapter(const struct dynamic *library, const char *name)
{
    const struct dynamic program = dynamic_of(dynamic_program());
    const ElfW(Sym) *copy = dynamic_symbol(&program, name);
    void *address = copy && ELF64_ST_TYPE(copy->st_info) == STT_OBJECT
                        ? dynamic_address(&program, name)
                        : dynamic_address(library, name);
    for (const struct link_map *next = dynamic_program(); next && !address; next = next->l_next) {
        const struct dynamic other = dynamic_of(next);
        address = is_mpi_file(other.path) ? dynamic_address(&other, name) : NULL;
    }
    return address;
}

static void bind_reference(void *context, const struct reference *reference)
{
    const struct work *work = context;
    const ElfW(Sym) *symbol = reference->symbol;
    if (symbol->st_shndx != SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) != STB_WEAK)
        return;
    const void *address = find_for_adapter(&work->library, reference->name);
    if (address)
        patch_word(work->patch, reference->place, (uintptr_t)address + reference->addend);
}

void bind_adapter(struct patch *patch, const struct link_map *adapter,
                  const struct link_map *library)
{
    const struct dynamic tables = dynamic_of(adapter);
    dynamic_visit_references(&tables, bind_reference, &(struct work){patch, dynamic_of(library)});
}

static void note_profiling_import(void *found, const struct reference *reference)
{
    if (reference->symbol->st_shndx == SHN_UNDEF && strncasecmp(reference->name, "PMPI_", 5) == 0)
        *(bool *)found = true;
}

/* A serial stand-in for MPI, or a translator to another one, has functions of the same names that
 * take other handles. Only a tool for this library calls the PMPI_ names. */
static bool is_tool(const struct dynamic *object)
{
    bool found = false;
    if (*object->path && !dynamic_symbol(object, MPI_LANDMARK))
        dynamic_visit_references(object, note_profiling_import, &found);
    return found;
}

static void list_owners(struct work *work, const struct link_map *adapter, bool with_tools)
{
    LOADED_EACH (object) {
        const struct dynamic tables = dynamic_of(object);
        const bool is_of_mpi = tables.entries == work->library.entries ||
                               (is_mpi_file(tables.path) && !dynamic_symbol(&tables, MPI_LANDMARK));
        if (is_of_mpi || (with_tools && object != adapter && is_tool(&tables)))
            array_push(&work->owners, &tables);
    }
}

/* Returns the function, or NULL if the object has none. */
static void *plan(struct work *work, const struct dynamic *owner, const char *name, void *wrapper)
{
    const ElfW(Sym) *symbol = dynamic_symbol(owner, name);
    if (!symbol || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
        return NULL;
    const uintptr_t function = owner->bias + symbol->st_value;
    table_put(&work->redirections, &(struct redirection){hash_text(0, name), function,
                                                         (uintptr_t)wrapper, symbol, owner->bias});
    return (void *)function;
}

static void plan_hook(struct work *work, const struct hook *hook)
{
    ARRAY_EACH (const struct dynamic, owner, &work->owners) {
        const bool is_library = owner->entries == work->library.entries;
        if (!is_library && hook->name[0] == 'P')
            continue;
        if (!(*hook->next = plan(work, owner, hook->name, hook->wrapper)))
            continue;
        if (!is_library && hook->bypass)
            plan(work, &work->library, hook->name, hook->bypass);
        return;
    }
}

static void replace_address(void *context, const struct reference *reference)
{
    struct work *work = context;
    const char *name = reference->name;
    if (strncasecmp(name + (*name == 'P'), "MPI_", 4) != 0)
        return;
    const uint64_t key[] = {hash_text(0, name), *reference->place};
    const struct redirection *redirection = table_find(&work->redirections, key);
    if (redirection)
        patch_word(work->patch, reference->place, redirection->to);
}

/* The symbols go first, so that what another thread binds meanwhile is right. */
static void carry_out(struct work *work, const struct link_map *adapter)
{
    TABLE_EACH (const struct redirection, each, &work->redirections)
        patch_word(work->patch, &each->symbol->st_value, each->to - each->bias);
    LOADED_EACH (object) {
        const struct dynamic tables = dynamic_of(object);
        if (object != adapter)
            dynamic_visit_references(&tables, replace_address, work);
    }
}

void redirect(struct patch *patch, const struct link_map *adapter, const struct link_map *library,
              const struct hooks *hooks)
{
    struct work work = {patch, dynamic_of(library), ARRAY_OF(struct dynamic),
                        TABLE_OF(struct redirection, 2)};
    const bool is_first = !is_redirected(library, hooks);
    memory_ran_out();
    list_owners(&work, adapter, is_first);
    for (const struct hook *hook = hooks->functions; is_first && hook->name; hook++)
        plan_hook(&work, hook);
    for (const struct hook *hook = hooks->bindings; hook->name; hook++)
        if (is_first || !*hook->next)
            plan_hook(&work, hook);
    if (memory_ran_out())
        error_set(&patch->error, "out of memory");
    else if (work.redirections.entries.count)
        carry_out(&work, adapter);
    array_free(&work.owners);
    table_free(&work.redirections);
}
