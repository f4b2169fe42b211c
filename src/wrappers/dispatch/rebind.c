#include "wrappers/dispatch/rebind.h"

#include "core/loader/loaded.h"
#include "util/files.h"
#include "util/text.h"

#define QUOTED(name) #name,
static const char *const openings[] = {OPENINGS(QUOTED) NULL};

bool is_opening(const char *name)
{
    return text_is_any(name, openings);
}

static bool is_glibc(const struct link_map *object)
{
    return text_is_any(path_base(object->l_name),
                       WORDS("libc.so.6", "libpthread.so.0", "libdl.so.2", "librt.so.1"));
}

struct search {
    const char *name;
    void *found;
};

static void search_others(void *argument)
{
    struct search *search = argument;
    LOADED_EACH (object)
        if (!search->found && *object->l_name && !dynamic_is_own(object))
            search->found = dynamic_address(object, search->name);
}

void *find_elsewhere(const char *name)
{
    struct search search = {name};
    loaded_hold(search_others, &search);
    return search.found;
}

static bool is_left_to_glibc(const char *name)
{
    LOADED_EACH (object)
        if (!dynamic_is_own(object) && !is_glibc(object) && dynamic_symbol(object, name))
            return false;
    return find_elsewhere(name);
}

static const struct link_map *own_object(void)
{
    const struct link_map *object = _r_debug.r_map;
    while (!dynamic_is_own(object))
        object = object->l_next;
    return object;
}

/* An MPI that was loaded locally has left the object's other weak references null. */
static bool can_see(const struct link_map *object, const char *opening)
{
    REFERENCE_EACH (reference, object)
        if (!*reference.place && text_starts_with(reference.name, "MPI_") &&
            find_elsewhere(reference.name))
            return false;
    return find_elsewhere(opening);
}

/* Such a reference still leads into its own object, and is writable, since the loader will bind it.
 * To ask the kernel about that would add 0.1 ms or more to each of MPI's many plugins. */
static bool is_unbound(const struct reference *reference)
{
    struct loaded_object object;
    return loaded_find((uintptr_t)reference->place, &object) &&
           loaded_holds(&object, *reference->place);
}

static void rebind(struct patch *patch, const struct link_map *object, bool is_plugin)
{
    const struct link_map *ours = own_object();
    REFERENCE_EACH (reference, object) {
        const char *name = reference.name;
        const bool is_weak = ELF64_ST_BIND(reference.symbol->st_info) == STB_WEAK;
        if (reference.symbol->st_shndx != SHN_UNDEF || !(is_weak || is_plugin))
            continue;
        const uintptr_t own = (uintptr_t)dynamic_address(ours, name);
        if (own && is_opening(name)) {
            if (is_weak && !can_see(object, name))
                patch_word(patch, reference.place, 0);
        } else if (own && is_plugin && *reference.place != own && is_left_to_glibc(name)) {
            if (is_unbound(&reference))
                __atomic_store_n(reference.place, own + reference.addend, __ATOMIC_RELEASE);
            else
                patch_word(patch, reference.place, own + reference.addend);
        }
    }
}

/* New objects are the last in the list. */
static void rebind_last(void *unused)
{
    (void)unused;
    static uint64_t loads_seen;
    struct patch patch = {0};
    const uint64_t loads = loaded_count();
    uint64_t following = 0;
    LOADED_EACH (object)
        following++;
    LOADED_EACH (object)
        if (--following < loads - loads_seen && !is_glibc(object))
            rebind(&patch, object, loads_seen);
    patch_finish(&patch, &(struct error){0});
    loads_seen = loads;
}

void rebind_new_objects(void)
{
    loaded_hold_settled(rebind_last, NULL);
}

/* The loader passes over a symbol that has no value. */
void hide_openings(struct patch *patch)
{
    for (const char *const *name = openings; *name; name++)
        patch_word(patch, &dynamic_symbol(own_object(), *name)->st_value, 0);
}
