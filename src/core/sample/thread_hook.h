/* Stands in for pthread_create and thrd_create, to tell the application's new threads from MPI's,
 * and to give them room. Any of them may come to be sampled, so that starts before MPI_Init. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <sys/types.h>

#include "util/table.h"

/* From now on, each new thread of the application first calls this. */
void thread_hook_announce_to(void (*listener)(void));

/* The ids of the process's threads, from the kernel. Those that are older than this library, or
 * come from a plugin's constructor or from glibc itself, were not announced. */
struct table threads_of_process(void);

/* Whether glibc made it for the application, and not for MPI or the profiler. */
bool is_application_thread(pid_t thread_id);

/* How many threads the process has, apart from MPI's and ours. Zero if that cannot be told. */
unsigned application_threads(void);

/* Starts a thread of the profiler's own, with every signal blocked. Returns an errno value. */
int internal_thread_create(pthread_t *thread, void *(*function)(void *));
