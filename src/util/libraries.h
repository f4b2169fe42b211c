/* Knows some kinds of library by the names of their files. Python's wheels bring copies with a hash
 * in the name. All of these are safe in a signal handler. */
#pragma once

#include <stdbool.h>

bool is_c_library(const char *path);
bool is_kernel_library(const char *path);
bool is_openmp_file(const char *path);

/* One whose workers spin, and then sleep, while it has nothing for them to do. */
bool is_thread_pool_file(const char *path);
