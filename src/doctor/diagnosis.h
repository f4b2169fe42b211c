/* Prints what each check finds, and what to do about it. */
#pragma once

#include <stdbool.h>

enum grade {
    GRADE_OK,
    GRADE_NOTE,   /* The job is profiled, but less well; or the files cannot tell. */
    GRADE_PROBLEM /* It is not profiled. */
};

void diagnose(enum grade grade, const char *topic, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Goes under the finding before it. */
void prescribe(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Whether any finding so far was a problem. */
bool diagnosis_is_fatal(void);
