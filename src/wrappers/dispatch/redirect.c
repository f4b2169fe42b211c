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
    const struct link_map *library;
    struct array owners; /* The link map of each object whose functions are redirected. */
    struct table redirections;
};

bool is_redirected(const struct link_map *library, const struct hooks *hooks)
{
    const struct hook *hook = hooks->functions;
    while (strcmp(hook->name, MPI_LANDMARK) != 0)
        hook++;
    return dynamic_address(library, hook->name) == hook->wrapper;
}

/* A program holds its own copy of the variables that it uses, and the library uses that copy. */
static void *find_for_adapter(const struct link_map *library, const char *name)
{
    const struct link_map *program = _r_debug.r_map;
    const ElfW(Sym) *copy = dynamic_symbol(program, name);
    void *address = dynamic_address(
        copy && ELF64_ST_TYPE(copy->st_info) == STT_OBJECT ? program : library, name);
    LOADED_EACH (object)
        if (!address && is_mpi_file(object->l_name))
            address = dynamic_address(object, name);
    return address;
}

void bind_adapter(struct patch *patch, const struct link_map *adapter,
                  const struct link_map *library)
{
    REFERENCE_EACH (reference, adapter) {
        const ElfW(Sym) *symbol = reference.symbol;
        const bool is_ours_to_bind =
            symbol->st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) == STB_WEAK;
        const void *address = is_ours_to_bind ? find_for_adapter(library, reference.name) : NULL;
        if (address)
            patch_word(patch, reference.place, (uintptr_t)address + reference.addend);
    }
}

/* A serial stand-in for MPI, or a translator to another one, has functions of the same names that
 * take other handles. Only a tool for this library calls the PMPI_ names. */
static bool is_tool(const struct link_map *object)
{
    REFERENCE_EACH (reference, object)
        if (reference.symbol->st_shndx == SHN_UNDEF && strncasecmp(reference.name, "PMPI_", 5) == 0)
            return true;
    return false;
}

static bool has_new_bindings(const struct link_map *object)
{
    const void *init = dynamic_address(object, "mpi_init_");
    init = init ? init : dynamic_address(object, "mpi_init_f08_");
    return init && !is_own_code((uintptr_t)init);
}

/* The first time, all of MPI's files and the tools. Later only Fortran bindings can be new. */
static void list_owners(struct work *work, const struct link_map *adapter, bool is_first)
{
    LOADED_EACH (object) {
        if (!is_first && !has_new_bindings(object))
            continue;
        const bool may_be_tool = is_first && object != adapter && *object->l_name;
        if (object == work->library ||
            (!dynamic_symbol(object, MPI_LANDMARK) &&
             (is_mpi_file(object->l_name) || (may_be_tool && is_tool(object)))))
            array_push(&work->owners, &object);
    }
}

/* Returns the function, or NULL if the object has none. */
static void *plan(struct work *work, const struct link_map *owner, const char *name, void *wrapper)
{
    const ElfW(Sym) *symbol = dynamic_symbol(owner, name);
    if (!symbol || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
        return NULL;
    const uintptr_t function = owner->l_addr + symbol->st_value;
    table_put(&work->redirections,
              &(struct redirection){hash_text(0, name), function, (uintptr_t)wrapper, symbol,
                                    owner->l_addr});
    return (void *)function;
}

static void plan_hook(struct work *work, const struct hook *hook)
{
    ARRAY_EACH (const struct link_map *, owner, &work->owners) {
        const bool is_library = *owner == work->library;
        if ((!is_library && hook->name[0] == 'P') ||
            !(*hook->next = plan(work, *owner, hook->name, hook->wrapper)))
            continue;
        if (!is_library && hook->bypass)
            plan(work, work->library, hook->name, hook->bypass);
        return;
    }
}

static void replace_addresses(struct patch *patch, const struct table *redirections,
                              const struct link_map *object)
{
    REFERENCE_EACH (reference, object) {
        if (strncasecmp(reference.name + (*reference.name == 'P'), "MPI_", 4) != 0)
            continue;
        const uint64_t key[] = {hash_text(0, reference.name), *reference.place};
        const struct redirection *redirection = table_find(redirections, key);
        if (redirection)
            patch_word(patch, reference.place, redirection->to);
    }
}

void redirect(struct patch *patch, const struct link_map *adapter, const struct link_map *library,
              const struct hooks *hooks)
{
    struct work work = {library, ARRAY_OF(struct link_map *), TABLE_OF(struct redirection, 2)};
    const bool is_first = !is_redirected(library, hooks);
    memory_ran_out();
    list_owners(&work, adapter, is_first);
    for (const struct hook *hook = hooks->functions; is_first && hook->name; hook++)
        plan_hook(&work, hook);
    for (const struct hook *hook = hooks->bindings; hook->name; hook++)
        if (is_first || !*hook->next)
            plan_hook(&work, hook);
    if (memory_ran_out()) {
        error_set(&patch->error, "out of memory");
    } else if (work.redirections.entries.count) {
        /* The symbols go first, so that what another thread binds meanwhile is right. */
        TABLE_EACH (const struct redirection, each, &work.redirections)
            patch_word(patch, &each->symbol->st_value, each->to - each->bias);
        LOADED_EACH (object)
            if (object != adapter)
                replace_addresses(patch, &work.redirections, object);
    }
    array_free(&work.owners);
    table_free(&work.redirections);
}
