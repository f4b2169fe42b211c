/* The sampler's signal: number 33, one of the two that glibc keeps for itself.
 *
 * Through glibc a program can neither handle that signal, nor block it, nor wait for it, and the
 * runtimes that go round glibc leave it alone. So a sample never reaches the program's handlers,
 * and is never pending. glibc sends it to make all threads follow a setuid; those go on to its own
 * handler. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#define SAMPLE_SIGNAL 33

/* Gets what the timer was made with, and the ucontext_t. All signals are blocked meanwhile. */
typedef void sample_handler(void *value, void *context);

/* Only once the process has started a thread, which is when glibc sets its handler. */
bool sample_signal_claim(sample_handler *handler);

/* False once the program has replaced the handler, with a system call of its own. */
bool sample_signal_is_ours(void);

/* What it takes to enter and leave the handler. */
uint64_t sample_signal_cost_ticks(void);
