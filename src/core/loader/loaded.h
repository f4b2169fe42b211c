/* The process's loaded objects, and which of them holds an address of code. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

#include "core/loader/dynamic.h"
#include "util/common.h"

struct loaded_object {
    uintptr_t start, end; /* A range around the address that belongs to the object. */
    uintptr_t bias;
    const char *name; /* Empty for the program. */
    const ElfW(Phdr) * headers;
    size_t header_count;
};

HOT bool loaded_holds(const struct loaded_object *object, uintptr_t address)
{
    return object->start <= address && address < object->end;
}

/* Copies through the kernel, so that a bad address is only a failure. Safe in a signal handler. */
bool read_carefully(uintptr_t address, void *copy, size_t size);

/* Takes no lock, and is safe in a signal handler. The object must stay loaded meanwhile, as one on
 * the stack does. */
bool loaded_find(uintptr_t address, struct loaded_object *object);

/* Whether the address lies in MPI's library, its plugins or the network libraries under them. */
bool is_mpi_code(uintptr_t address);

/* Says which objects hold the wrappers, and the functions that they wrap. */
void loaded_name_adapter(const struct link_map *adapter, const struct link_map *library);

/* Whether the address lies in this library or its adapter; in this library; in the library that the
 * adapter wraps. All are safe in a signal handler. */
bool is_own_code(uintptr_t address);
bool is_in_own_library(uintptr_t address);
bool is_in_mpi_library(uintptr_t address);

/* dl_iterate_phdr, kept apart from forks. Each object's range takes in all its segments. */
typedef void object_visitor(void *context, const struct loaded_object *object);
void loaded_visit(object_visitor *visit, void *context);

/* How many objects were ever loaded. */
uint64_t loaded_count(void);

/* Calls the function while no object can join the list or leave it, and no other thread is in here.
 * The function must not call the loader. */
void loaded_hold(void (*function)(void *), void *argument);

/* The same, once every object in the list is relocated. */
void loaded_hold_settled(void (*function)(void *), void *argument);

/* Before glibc 2.35, loaded_find knows only the objects that were there at the last refresh. */
void loaded_refresh(void);

/* These two surround whatever changes the code at an address, or what is known of it. */
void loaded_begin_change(void);
void loaded_end_change(void);

/* How many have ended. */
extern uint64_t loaded_changes;

/* Whether there has been one since the calling thread last asked, or still is. An unwinder must
 * then forget what it has cached. Safe in a signal handler. */
bool loaded_has_changed(void);
