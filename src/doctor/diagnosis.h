/* Prints what each check finds, and what to do about it. */
#pragma once

#include <stdbool.h>

enum grade {
    GRADE_REMEDY, /* No finding, but what to do about the one before. */
    GRADE_OK,
    GRADE_NOTE,   /* The job is profiled, but less well; or the files cannot tell. */
    GRADE_PROBLEM /* It is not profiled. */
};

void diagnose(enum grade grade, const char *topic, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#define prescribe(text) diagnose(GRADE_REMEDY, "  to do:", "%s", text)

/* Whether any finding so far was a problem. */
bool diagnosis_is_fatal(void);
