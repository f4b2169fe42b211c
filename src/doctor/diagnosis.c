#include "doctor/diagnosis.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "output/common/grid.h"
#include "util/common.h"
#include "util/launch.h"

#define GRADE_WIDTH 9
#define TOPIC_WIDTH 10

static const struct {
    const char *word, *colour;
} grades[] = {
    [GRADE_REMEDY] = {"", ""},
    [GRADE_OK] = {"ok", "\033[32m"},
    [GRADE_NOTE] = {"note", "\033[33m"},
    [GRADE_PROBLEM] = {"PROBLEM", "\033[1;31m"},
};

static bool is_fatal;

bool diagnosis_is_fatal(void)
{
    return is_fatal;
}

void diagnose(enum grade grade, const char *topic, const char *format, ...)
{
    is_fatal |= grade == GRADE_PROBLEM;
    const bool coloured = grade != GRADE_REMEDY && terminal_takes_colour(STDOUT_FILENO);
    printf("%s%-*s%s", coloured ? grades[grade].colour : "", GRADE_WIDTH, grades[grade].word,
           coloured ? "\033[m" : "");
    va_list arguments;
    va_start(arguments, format);
    SCOPED(buffer) lines = {0};
    hanging_paragraph(&lines, GRADE_WIDTH + TOPIC_WIDTH, format, arguments);
    va_end(arguments);
    printf("%-*s%s", TOPIC_WIDTH, topic, buffer_text(&lines));
}
