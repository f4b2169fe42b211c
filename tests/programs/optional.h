/* Lets a program annotate itself if mpiprof is preloaded, and run all the same if it is not. */
#pragma once

#include <dlfcn.h>
#include <stddef.h>

static struct {
    void (*begin)(const char *), (*end)(const char *);
    void (*pause)(void), (*resume)(void), (*flush)(void);
    int (*critical_path)(void *, int);
} profiler;

#define FIND_IN_PROFILER(name) (*(void **)&profiler.name = dlsym(RTLD_DEFAULT, "mpiprof_" #name))
#define PROFILER(name, ...) (profiler.name ? (void)profiler.name(__VA_ARGS__) : (void)0)

static inline void find_profiler(void)
{
    FIND_IN_PROFILER(begin);
    FIND_IN_PROFILER(end);
    FIND_IN_PROFILER(pause);
    FIND_IN_PROFILER(resume);
    FIND_IN_PROFILER(flush);
    FIND_IN_PROFILER(critical_path);
}
