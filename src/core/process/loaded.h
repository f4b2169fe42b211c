/* Finds the loaded object that holds an address of code, without taking the loader's lock. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

struct loaded_object {
    uintptr_t start, end; /* A range around the address that belongs to the object. */
    uintptr_t bias;
    const char *name; /* Empty for the program. */
    const ElfW(Phdr) * headers;
    size_t header_count;
};

static inline bool loaded_holds(const struct loaded_object *object, uintptr_t address)
{
    return object->start <= address && address < object->end;
}

/* Copies through the kernel, so that a bad address is only a failure. Safe in a signal handler. */
bool read_carefully(uintptr_t address, void *copy, size_t size);

/* Safe in a signal handler. The object must stay loaded meanwhile, as one on the stack does. */
bool loaded_find(uintptr_t address, struct loaded_object *object);

/* Whether the address lies in MPI's library, its plugins or the network libraries under them. */
bool is_mpi_code(uintptr_t address);

/* Before glibc 2.35, loaded_find knows only the objects that were there at the last refresh. */
void loaded_refresh(void);
