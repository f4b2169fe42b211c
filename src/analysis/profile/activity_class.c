#include "analysis/profile/activity_class.h"

#include "analysis/model/stand_ins.h"
#include "util/text.h"

enum activity_class class_by_name(const char *name)
{
    static const struct {
        const char *name;
        enum activity_class class;
    } stand_ins[] = {
        {NAME_OFF_CPU, ACTIVITY_IS_OFF_CPU},
        {NAME_OPENMP, ACTIVITY_IS_OPENMP},
        {NAME_GPU, ACTIVITY_IS_GPU},
        {NAME_MPI, ACTIVITY_IS_NOT_OWN},
        {NAME_WAITING, ACTIVITY_IS_NOT_OWN},
        {NAME_POLLING, ACTIVITY_IS_NOT_OWN},
        {NAME_ASLEEP, ACTIVITY_IS_NOT_OWN},
        {NAME_PROFILER, ACTIVITY_IS_NOT_OWN},
        {NAME_UNSTARTED, ACTIVITY_IS_NOT_OWN},
        {NAME_UNTRACED, ACTIVITY_IS_NOT_OWN},
        {NAME_UNRETURNED, ACTIVITY_IS_NOT_OWN},
    };
    for (size_t i = 0; i < COUNT_OF(stand_ins); i++)
        if (strcmp(name, stand_ins[i].name) == 0)
            return stand_ins[i].class;
    return text_starts_with(name, "MPI_") ? ACTIVITY_IS_NOT_OWN : ACTIVITY_IS_WORK;
}

bool does_io(const char *function, const char *module)
{
    static const char *const prefixes[] = {"__GI_", "_", "libc_", "gfortran_", "gfortrani_"};
    if (!text_starts_with_any(module, WORDS("libc.", "libc-", "libpthread", "libgfortran")))
        return text_starts_with_any(
            module, WORDS("libhdf5", "libnetcdf", "libpnetcdf", "libadios", "libaio"));
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        while (text_starts_with(function, prefixes[i]))
            function += strlen(prefixes[i]);
    return text_starts_with_any(
        function, WORDS("read", "write", "pread", "pwrite", "open", "close", "fsync", "fdatasync",
                        "unlink", "ftruncate", "fread", "fwrite", "fflush", "fprintf", "vfprintf",
                        "printf", "vfscanf", "IO_", "st_read", "st_write", "transfer_", "sleep",
                        "usleep", "nanosleep", "poll", "select", "clock_nanosleep", "sched_yield"));
}
