/* Finds the loaded object that holds an address, without taking the loader's lock. */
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

/* Safe in a signal handler. The object must stay loaded meanwhile, as one on the stack does. */
bool loaded_find(uintptr_t address, struct loaded_object *object);

/* Before glibc 2.35, loaded_find knows only the objects that were there at the last refresh. */
void loaded_refresh(void);
