/* cmocka, with what it needs before it, and the few helpers that most tests share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "util/common.h"
#include "util/files.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
void check_contains(const char *text, const char *part, const char *file, int line);

/* The same seed gives the same numbers everywhere. The state is any number. */
uint64_t random_word(uint64_t *state);
uint64_t random_below(uint64_t *state, uint64_t limit);
double random_between(uint64_t *state, double low, double high);

/* A new, empty folder, and its removal with all that it holds. */
struct path scratch_create(void);
void scratch_remove(const char *folder);

void write_file(const char *path, const void *data, size_t size);
