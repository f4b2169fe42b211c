/* Finds the threads that did not begin in core/sample/thread_hook.c, in the kernel's list. Those
 * are older than this library, or come from a plugin's constructor or from glibc itself. One thread
 * at a time may be in here. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

typedef void thread_visit(pid_t thread_id);

void census_visit_all(thread_visit *visit);

/* Visits the application's threads that are not known, and were not at the last call either. So
 * none is among them that is only beginning or ending. */
void census_visit_strays(bool (*is_known)(pid_t thread_id), thread_visit *visit);
