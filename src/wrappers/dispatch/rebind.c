#include "wrappers/dispatch/rebind.h"

#include <string.h>

#include "core/loader/loaded.h"
#include "util/files.h"

#define QUOTED(name) #name,
static const char *const openings[] = {OPENINGS(QUOTED)};

bool is_opening(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        if (strcmp(name, openings[i]) == 0)
            return true;
    return false;
}

static bool is_glibc(const char *path)
{
    static const char *const names[] = {"libc.so.6", "libpthread.so.0", "libdl.so.2", "librt.so.1"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(path_base(path), names[i]) == 0)
            return true;
    return false;
}

struct search {
    const char *name;
    void *found;
};

static void search_others(void *argument)
{
    struct search *search = argument;
    LOADED_EACH (object) {
        const struct dynamic tables = dynamic_of(object);
        if (!search->found && *tables.path && !dynamic_is_own(object))
            search->found = dynamic_address(&tables, search->name);
    }
}

void *find_elsewhere(const char *name)
{
    struct search search = {name};
    loaded_hold(search_others, &search);
    return search.found;
}

static bool is_left_to_glibc(const char *name)
{
    LOADED_EACH (object) {
        const struct dynamic tables = dynamic_of(object);
        if (!dynamic_is_own(object) && !is_glibc(tables.path) && dynamic_symbol(&tables, name))
            return false;
    }
    return find_elsewhere(name);
}

static struct dynamic own_tables(void)
{
    const struct link_map *object = dynamic_program();
    while (!dynamic_is_own(object))
        object = object->l_next;
    return dynamic_of(object);
}

struct rebinding {
    struct dynamic own, object;
    struct patch patch;
    bool is_plugin;
};

static void note_unseen_mpi(void *found, const struct reference *reference)
{
    if (!*reference->place && strncmp(reference->name, "MPI_", 4) == 0 &&
        find_elsewhere(reference->name))
        *(bool *)found = true;
}

/* An MPI that was loaded locally has left the object's other weak references null. */
static bool can_see(const struct dynamic *object, const char *opening)
{
    bool is_out_of_sight = false;
    dynamic_visit_references(object, note_unseen_mpi, &is_out_of_sight);
    return !is_out_of_sight && find_elsewhere(opening);
}

static void rebind(void *context, const struct reference *reference)
{
    struct rebinding *work = context;
    const char *name = reference->name;
    const bool is_weak = ELF64_ST_BIND(reference->symbol->st_info) == STB_WEAK;
    if (reference->symbol->st_shndx != SHN_UNDEF || !(is_weak || work->is_plugin))
        return;
    const uintptr_t own = (uintptr_t)dynamic_address(&work->own, name);
    if (own && is_opening(name)) {
        if (is_weak && !can_see(&work->object, name))
            patch_word(&work->patch, reference->place, 0);
    } else if (own && work->is_plugin && *reference->place != own && is_left_to_glibc(name)) {
        patch_word(&work->patch, reference->place, own + reference->addend);
    }
}

static uint64_t loads_seen;

/* New objects are the last in the list. */
static void rebind_last(void *unused)
{
    (void)unused;
    struct rebinding work = {own_tables(), .is_plugin = loads_seen};
    const uint64_t loads = loaded_count();
    uint64_t following = 0;
    LOADED_EACH (object)
        following++;
    LOADED_EACH (object) {
        if (--following >= loads - loads_seen || is_glibc(object->l_name))
            continue;
        work.object = dynamic_of(object);
        dynamic_visit_references(&work.object, rebind, &work);
    }
    patch_finish(&work.patch, &(struct error){0});
    loads_seen = loads;
}

void rebind_new_objects(void)
{
    loaded_hold_settled(rebind_last, NULL);
}

/* The loader passes over a symbol that has no value. */
void hide_openings(struct patch *patch)
{
    const struct dynamic own = own_tables();
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        patch_word(patch, &dynamic_symbol(&own, openings[i])->st_value, 0);
}
