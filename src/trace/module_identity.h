/* Tells the file that a rank loaded from any other that has had its path. */
#pragma once

#include "trace/run.h"
#include "trace/schema.h"

/* The same on every rank that loaded the same file. */
uint64_t module_key(const struct module_record *module);

/* Where the ranks put a copy of a file that was replaced or deleted while they ran it. */
struct path module_copy_path(const struct run *run, uint64_t key);

/* Two hashes stand in for the build id of a file that has none. The first can be had from memory,
 * and changes with the size of a segment. */
uint64_t layout_fingerprint(const void *program_headers, size_t size);

/* The second also changes with names and lines. It takes in all of a small file, and of a large one
 * its size, its section headers and pieces from all over it. Zero if the file cannot be read. */
uint64_t contents_fingerprint(int descriptor);
