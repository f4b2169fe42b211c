#include "core/modules/modules.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/loader/loaded.h"
#include "core/modules/module_copies.h"
#include "core/modules/python.h"
#include "core/modules/python_frames.h"
#include "core/modules/registry.h"
#include "core/process/state.h"
#include "core/stream/stream.h"
#include "trace/event.h"
#include "util/hash.h"
#include "util/libraries.h"
#include "util/mpi_family.h"
#include "util/text.h"

#define MAX_BUILD_ID_BYTES 32

struct build_id {
    size_t size;
    bool is_stand_in;
    unsigned char bytes[MAX_BUILD_ID_BYTES];
};

struct module {
    uintptr_t address;
    struct build_id build_id;
    char name[1024];
};

/* A module's id is its place plus one. */
static struct registry registry;
static struct module modules[REGISTRY_PLACES];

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
            note->n_descsz <= MAX_BUILD_ID_BYTES && contents + note->n_descsz <= size) {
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
    build_id->is_stand_in = !build_id->size;
    if (!build_id->size && object->header_count) {
        uint64_t stand_in =
            layout_fingerprint(object->headers, object->header_count * sizeof *object->headers);
        memcpy(build_id->bytes, &stand_in, sizeof stand_in);
        build_id->size = sizeof stand_in;
    }
    return hash_bytes(hash_text(0, object->name), build_id->bytes, build_id->size);
}

/* Zero when the table is full. */
static uint32_t module_id(const struct loaded_object *object)
{
    struct build_id build_id;
    bool is_new;
    uint32_t place = registry_place(&registry, identify(object, &build_id), &is_new);
    if (place == REGISTRY_FULL)
        return 0;
    if (is_new) {
        struct module *module = &modules[place];
        module->address = object->start;
        module->build_id = build_id;
        memcpy(module->name, object->name, strnlen(object->name, sizeof module->name - 1));
        registry_ready(&registry, place);
    }
    return place + 1;
}

static void locate(uint64_t *addresses, size_t count)
{
    struct loaded_object object = {0};
    uint32_t id = 0;
    for (size_t i = 0; i < count; i++) {
        if (!id || !loaded_holds(&object, addresses[i]))
            id = loaded_find(addresses[i], &object) ? module_id(&object) : 0;
        addresses[i] = code_address_of(id, addresses[i] - (id ? object.bias : 0));
    }
}

/* This library stands between an OpenMP runtime and the program's functions. */
static size_t drop_own_callers(uint64_t *frames, size_t depth)
{
    size_t kept = 0;
    for (size_t i = 0; i < depth; i++)
        if (!i || !is_in_own_library(frames[i]))
            frames[kept++] = frames[i];
    return kept;
}

size_t modules_locate_stack(uint64_t *frames, size_t depth, size_t most, bool in_handler)
{
    KEEP_ERRNO;
    depth = drop_own_callers(frames, depth);
    locate(frames, python_splice(python_own_thread(), frames, &depth, most, in_handler));
    return depth;
}

size_t modules_locate_stack_of(uintptr_t python_thread, uint64_t *frames, size_t depth, size_t most)
{
    locate(frames, python_splice(python_thread, frames, &depth, most, true));
    return depth;
}

uint64_t code_address_now(uint64_t return_address)
{
    KEEP_ERRNO;
    uint64_t code_address = return_address - 1;
    locate(&code_address, 1);
    if (!code_address_module(code_address)) {
        SHIELD;
        loaded_refresh();
        locate(&code_address, 1);
    }
    modules_publish();
    return code_address;
}

/* `next` points to the link map of the next object that is to be looked at. */
static void add_if_expected(void *next, const struct loaded_object *object)
{
    const struct link_map *map = *(const struct link_map **)next;
    if (!map || map->l_name != object->name)
        return;
    *(const struct link_map **)next = map->l_next;
    /* Stacks are sure to have the last two, and to define a module later holds the program up. */
    if ((!is_mpi_file(object->name) && !is_own_code(object->start) &&
         (dynamic_mentions(map, "MPI_") || dynamic_mentions(map, "mpi_"))) ||
        is_c_library(object->name) || is_kernel_library(object->name))
        module_id(object);
}

void modules_add_expected(const struct link_map *first)
{
    SHIELD;
    loaded_visit(add_if_expected, &(const struct link_map *){first ? first : _r_debug.r_map});
    modules_publish();
}

/* The loader is not asked, since another thread may be unloading the module. A library's file is
 * named like it, or has a longer version. The program's own name is empty. */
static const char *path_of(const struct module *module, const char *mapped)
{
    static struct path real;
    if (module->name[0] == '/')
        return module->name;
    if (mapped && text_starts_with(path_base(mapped), path_base(module->name)))
        return mapped;
    return realpath(module->name, real.text) ? real.text : module->name;
}

/* Reading them takes a millisecond, so modules that are published together share one reading. */
static const struct mapping *mapping_of(const struct module *module, struct mappings *mappings)
{
    const struct mapping *mapping = mapping_at(mappings, module->address);
    if (mapping && (mapping->path || is_kernel_library(module->name)))
        return mapping;
    mappings_free(mappings);
    *mappings = mappings_read();
    return mapping_at(mappings, module->address);
}

static void publish(void *mappings, uint32_t place)
{
    const struct module *module = &modules[place];
    const struct mapping *mapping = mapping_of(module, mappings);
    const char *mapped = mapping ? mapping->path : NULL;
    struct file_pin pin = {0};
    char contents[2 * sizeof(uint64_t) + 1] = "";
    uint64_t hash = 0;
    if (mapped)
        pin = file_pin_take(mapping, module->build_id.is_stand_in ? &hash : NULL);
    /* Of a file that cannot be opened any more, only the copy will be believed. */
    if (mapped && module->build_id.is_stand_in)
        snprintf(contents, sizeof contents, "%016" PRIx64, hash ? hash : mapping->inode);

    char build_id[2 * MAX_BUILD_ID_BYTES + 1] = "";
    for (size_t i = 0; i < module->build_id.size; i++)
        snprintf(&build_id[2 * i], 3, "%02x", module->build_id.bytes[i]);
    const char *path = path_of(module, mapped);
    const struct module_record record = {place + 1, path, build_id, contents,
                                         mapped && strcmp(mapped, path) != 0 ? mapped : ""};
    stream_put_record(&module_layout, &record);
    module_copies_watch(&record, module->address, &pin);
}

void modules_publish(void)
{
    SCOPED(mappings) mappings = {ARRAY_OF(struct mapping)};
    registry_publish(&registry, publish, &mappings);
    python_publish();
}
