/* What kind of thing a thread spends time on, which decides what can be done about it. */
#pragma once

#include <stdbool.h>

enum activity_class {
    ACTIVITY_IS_WORK, /* It could be given to other ranks. The others could not. */
    ACTIVITY_IS_OFF_CPU,
    ACTIVITY_IS_IO, /* Or a call that sleeps. */
    ACTIVITY_IS_OPENMP,
    ACTIVITY_IS_GPU,
    ACTIVITY_IS_NOT_OWN, /* MPI, the profiler, or what the trace lacks. */
};

/* For a function, a call or a stand-in. It takes I/O on the CPU for work. */
enum activity_class class_by_name(const char *name);

/* `module` is the file name of the function's module. */
bool does_io(const char *function, const char *module);
