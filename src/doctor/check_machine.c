#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/process/clock.h"
#include "core/sample/self_check.h"
#include "doctor/checks.h"
#include "util/settings.h"

static void check_settings(struct settings *settings)
{
    SCOPED(buffer) complaints = {0};
    settings_read(settings, &complaints);
    for (const char *line = buffer_text(&complaints); *line;) {
        const int length = (int)strcspn(line, "\n");
        diagnose(GRADE_NOTE, "Settings", "%.*s", length, line);
        line += length + (line[length] != '\0');
    }
    if (settings->mode == MODE_OFF) {
        diagnose(GRADE_PROBLEM, "Settings", "MPIPROF_MODE is off.");
        prescribe("Unset it.");
    }
}

/* Permissions alone do not tell, on a full or special file system or for root. So this makes a
 * folder in the nearest one that exists, and removes it. */
static void check_folder(const char *wanted)
{
    struct path nearest = path_format("%s", wanted);
    while (*nearest.text && access(nearest.text, F_OK) < 0 && errno == ENOENT) {
        char *slash = strrchr(nearest.text, '/');
        *(!slash ? nearest.text : slash == nearest.text ? slash + 1 : slash) = '\0';
    }
    struct path trial = path_format("%s/.mpiprof-XXXXXX", *nearest.text ? nearest.text : ".");
    if (mkdtemp(trial.text)) {
        rmdir(trial.text);
        return;
    }
    struct error error = {0};
    error_set_errno(&error, "The run cannot be written to %s", *wanted ? wanted : "this folder");
    diagnose(*wanted ? GRADE_PROBLEM : GRADE_NOTE, "Folder", "%s.", error.text);
    prescribe("Set MPIPROF_DIR to a folder that all ranks can write.");
}

static void check_clock(const struct settings *settings)
{
    clock_choose(settings->clock == CLOCK_CHOICE_AUTO);
    if (clock_uses_counter) {
        diagnose(GRADE_OK, "Clock", "%s, the processor's own counter.", clock_name());
    } else if (settings->clock != CLOCK_CHOICE_AUTO) {
        diagnose(GRADE_OK, "Clock", "%s, as MPIPROF_CLOCK asks.", clock_name());
    } else {
        diagnose(GRADE_NOTE, "Clock",
                 "%s, since the kernel does not use the processor's counter. Times are right, and "
                 "recording a call costs more.",
                 clock_name());
        prescribe("Nothing, unless calls are very frequent. The kernel's choice is in "
                  "/sys/devices/system/clocksource.");
    }
}

static void try_sampler(const char *path, uint64_t hertz)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    self_check *check = library ? dlsym(library, SELF_CHECK_NAME) : NULL;
    if (!check) {
        diagnose(GRADE_PROBLEM, "Sampling", "The profiler does not load: %s.", dlerror());
        return;
    }
    struct error timer = {0};
    struct error stacks = {0};
    check(NS_PER_S / hertz, &timer, &stacks);
    const uint64_t most = (uint64_t)((NS_PER_S + kernel_tick_ns() / 2) / kernel_tick_ns());
    if (error_is_set(&timer)) {
        diagnose(GRADE_NOTE, "Sampling",
                 "Not allowed: %s. MPI calls and regions are measured, and functions are not.",
                 timer.text);
        prescribe("Raise `ulimit -i`, or have the container allow timer_create. Or mark regions.");
    } else if (error_is_set(&stacks)) {
        diagnose(GRADE_NOTE, "Sampling", "Allowed, but samples have no callers: %s.", stacks.text);
        prescribe("Build mpiprof again, with libunwind 1.2 or later.");
    } else {
        diagnose(GRADE_OK, "Sampling", "Allowed, %ju times per CPU second%s.",
                 (uintmax_t)MIN(hertz, most), hertz > most ? ", the kernel's most" : "");
    }
}

void check_machine(const char *library)
{
    struct settings settings = {0};
    check_settings(&settings);
    check_folder(settings.folder.text);
    check_clock(&settings);
    if (!settings.sample_hz) {
        diagnose(GRADE_NOTE, "Sampling", "Turned off, so no function is measured.");
        prescribe("Unset MPIPROF_SAMPLE_HZ.");
    } else if (!library) {
        diagnose(GRADE_NOTE, "Sampling", "Not tried, since this build does not record.");
    } else {
        try_sampler(library, settings.sample_hz);
    }
}
