/* Tools that follow every thread and every access of the process. They take a signal or a stack
 * that they were not told of for a fault of the program's, so under them nothing is sampled or
 * unwound. */
#pragma once

/* "ThreadSanitizer", "MemorySanitizer", "Valgrind" or NULL. They may call it while they start. */
const char *checker_name(void);
