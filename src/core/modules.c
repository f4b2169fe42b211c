#include "core/modules.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/loaded.h"
#include "core/state.h"
#include "core/stream.h"
#include "trace/event.h"
#include "util/hash.h"

#define MOST_MODULES 2048U
#define MOST_BUILD_ID_BYTES 32

struct build_id {
    size_t size;
    unsigned char bytes[MOST_BUILD_ID_BYTES];
};

struct module {
    uintptr_t address;
    struct build_id build_id;
    char name[PATH_MAX];
};

/* A hash table that signal handlers can add to. A module's id is its place plus one. */
static uint64_t identities[MOST_MODULES];
static struct module modules[MOST_MODULES];
static bool unpublished[MOST_MODULES];
static bool any_unpublished;

static size_t padded(size_t size, size_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

static void find_build_id(const unsigned char *notes, size_t size, size_t alignment,
                          struct build_id *build_id)
{
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        size_t contents = padded(at + sizeof *note + note->n_namesz, alignment);
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" &&
            note->n_descsz <= MOST_BUILD_ID_BYTES && contents + note->n_descsz <= size) {
            build_id->size = note->n_descsz;
            memcpy(build_id->bytes, notes + contents, note->n_descsz);
        }
        at = padded(contents + note->n_descsz, alignment);
    }
}

static uint64_t identify(const struct loaded_object *object, struct build_id *build_id)
{
    build_id->size = 0;
    for (size_t i = 0; i < object->header_count; i++) {
        const ElfW(Phdr) *header = &object->headers[i];
        if (header->p_type == PT_NOTE)
            find_build_id((const unsigned char *)(object->bias + header->p_vaddr), header->p_memsz,
                          header->p_align == 8 ? 8 : 4, build_id);
    }
    return hash_bytes(hash_text(0, object->name), build_id->bytes, build_id->size) | 1;
}

/* Zero when the table is full. */
static uint32_t module_id(const struct loaded_object *object)
{
    struct build_id build_id;
    uint64_t identity = identify(object, &build_id);
    for (uint32_t tries = 0; tries < MOST_MODULES; tries++) {
        uint32_t place = ((identity >> 32) + tries) % MOST_MODULES;
        uint64_t found = __atomic_load_n(&identities[place], __ATOMIC_RELAXED);
        if (!found && __atomic_compare_exchange_n(&identities[place], &found, identity, false,
                                                  __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
            struct module *module = &modules[place];
            module->address = object->start;
            module->build_id = build_id;
            memcpy(module->name, object->name, strnlen(object->name, sizeof module->name - 1));
            __atomic_store_n(&unpublished[place], true, __ATOMIC_RELEASE);
            __atomic_store_n(&any_unpublished, true, __ATOMIC_RELEASE);
            return place + 1;
        }
        if (found == identity)
            return place + 1;
    }
    return 0;
}

void modules_locate(uint64_t *addresses, size_t count)
{
    struct loaded_object object = {0};
    uint32_t id = 0;
    for (size_t i = 0; i < count; i++) {
        if (!id || addresses[i] < object.start || addresses[i] >= object.end)
            id = loaded_find(addresses[i], &object) ? module_id(&object) : 0;
        addresses[i] = location_of(id, addresses[i] - (id ? object.bias : 0));
    }
}

/* The kernel knows the whole path of a mapped file, wherever the process has moved since. */
static bool mapped_path(uintptr_t address, struct path *path)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    char *line = NULL;
    size_t capacity = 0;
    bool found = false;
    while (maps && !found && getline(&line, &capacity, maps) > 0) {
        char *rest;
        uintptr_t start = strtoumax(line, &rest, 16);
        uintptr_t end = strtoumax(rest + 1, NULL, 16);
        const char *name = strchr(rest, '/');
        found = name && start <= address && address < end;
        if (found)
            *path = path_format("%.*s", (int)strcspn(name, "\n"), name);
    }
    free(line);
    if (maps)
        fclose(maps);
    return found;
}

static void publish(uint32_t place)
{
    const struct module *module = &modules[place];
    static struct path path;
    struct loaded_object object;
    bool relative = module->name[0] != '/';
    bool still_loaded =
        loaded_find(module->address, &object) && strcmp(object.name, module->name) == 0;
    if (!relative || !((still_loaded && mapped_path(module->address, &path)) ||
                       realpath(module->name, path.text)))
        memcpy(path.text, module->name, sizeof path.text);

    char build_id[2 * MOST_BUILD_ID_BYTES + 1] = "";
    for (size_t i = 0; i < module->build_id.size; i++)
        snprintf(&build_id[2 * i], 3, "%02x", module->build_id.bytes[i]);
    stream_put_record(&module_layout, &(struct module_record){place + 1, path.text, build_id});
}

void modules_publish(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (!__atomic_load_n(&any_unpublished, __ATOMIC_ACQUIRE))
        return;
    SHIELD;
    HOLD(&lock);
    __atomic_store_n(&any_unpublished, false, __ATOMIC_SEQ_CST);
    for (uint32_t place = 0; place < MOST_MODULES; place++)
        if (__atomic_exchange_n(&unpublished[place], false, __ATOMIC_ACQUIRE))
            publish(place);
}
