/* Keeps a loaded file readable after it has lost its name.
 *
 * A pin is a mapping of the file's first page, which can later be grown over the rest. Unlike a
 * descriptor, it counts against no limit of the program's, and the program cannot close it. */
#pragma once

#include <sys/stat.h>

#include "core/loader/mappings.h"

struct file_pin {
    void *page;         /* NULL if it holds nothing. */
    struct stat status; /* All zero if the file had no name left. */
};

/* Pins the file of one of the loader's mappings. If `contents` is not NULL and the file can be
 * opened, it gets the file's contents_fingerprint. */
struct file_pin file_pin_take(const struct mapping *mapping, uint64_t *contents);

/* Whether the path still leads to the pinned file. */
bool file_pin_is_at(const struct file_pin *pin, const char *path);

/* Writes the file, with zeros to the end of its last page, and releases the pin. False if that
 * fails, or would take more than `room_bytes`, from which it takes what it wrote. */
bool file_pin_write(struct file_pin *pin, int descriptor, uint64_t *room_bytes);

void file_pin_release(struct file_pin *pin);
