/* Tells the code that the user can change from that of libraries, by its paths and names. */
#pragma once

#include "util/pool.h"

/* What the judgement depends on, besides the code itself. */
struct user_code {
    const char *corrections; /* As in MPIPROF_USER_CODE. */
    /* The program comes from a package. Being installed then sets no library apart from it. */
    bool is_packaged;
};

struct code_origin {
    const char *module;   /* The path of the program or library, or "" for a script. */
    const char *source;   /* The file that defines the function, or "". */
    const char *function; /* Or "", to judge a module as a whole. */
};

bool is_user_code(const struct user_code *user, struct code_origin origin);

/* Whether a module's path is that of a program, and not of a shared library. */
bool is_program_path(const char *path);

/* Whether the file lies where package managers and administrators put software. */
bool is_installed_path(const char *path);

/* "libfftw3" for libfftw3.so.3, "numpy" for all that lies in that Python package, "python" for the
 * interpreter's own modules, and otherwise the file's name. */
const char *library_name(const char *path, struct pool *pool);

/* Whether that is the C library or a language's runtime, whose inner functions say little. */
bool is_system_library(const char *name);
