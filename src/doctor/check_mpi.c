#include <string.h>
#include <sys/stat.h>

#include "doctor/checks.h"

#define TOPIC "MPI"
#define REBUILD "Build mpiprof with that library's compiler: ./configure MPICC=/path/to/mpicc."

static const char *family_of(const struct binary *mpi)
{
    return mpi->family ? mpi->family : "an MPI of no known family";
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool lacks_library(const struct array *binaries, const char *who,
                          struct diagnosis *diagnosis)
{
    ARRAY_EACH (const struct binary, binary, binaries) {
        if (!binary->is_missing)
            continue;
        diagnose(diagnosis, GRADE_PROBLEM, TOPIC, "%s needs %s, which is not found.", who,
                 binary->path);
        prescribe("Load the modules that it was built with, or set LD_LIBRARY_PATH.");
        return true;
    }
    return false;
}

static bool bars_preloading(const struct patient *patient, struct diagnosis *diagnosis)
{
    const struct binary *program = patient->binaries.items;
    if (program->is_foreign) {
        diagnose(diagnosis, GRADE_PROBLEM, TOPIC, "%s is for another processor.", program->path);
        prescribe("Build and run mpiprof on the kind of node that runs the program.");
    } else if (program->is_elf && !program->needs_libraries) {
        diagnose(diagnosis, GRADE_PROBLEM, TOPIC,
                 "%s is linked statically, so no library can be loaded into it.", program->path);
        prescribe("Link it again, without -static.");
    } else if (program->defines_mpi && !*program->soname) {
        diagnose(diagnosis, GRADE_PROBLEM, TOPIC,
                 "%s has MPI linked into it, so its calls cannot be intercepted.", program->path);
        prescribe("Link it with the shared MPI library.");
    } else if (patient->is_privileged) {
        diagnose(diagnosis, GRADE_PROBLEM, TOPIC,
                 "%s is set-user-ID or set-group-ID, so the loader will not preload the profiler.",
                 program->path);
        prescribe("Profile a copy without that bit.");
    } else {
        return false;
    }
    return true;
}

static void explain_absence(const struct patient *patient, struct diagnosis *diagnosis)
{
    if (patient->is_python) {
        diagnose(diagnosis, GRADE_NOTE, TOPIC,
                 "No mpi4py with an MPI library was found in the usual places for %s.",
                 patient->name);
        prescribe("Run `mpiprof doctor` on the file that Python gives as mpi4py.MPI.__file__.");
    } else if (patient->interpreter) {
        diagnose(diagnosis, GRADE_NOTE, TOPIC,
                 "%s is a script for %s. What it starts or loads is profiled too.", patient->name,
                 patient->interpreter);
        prescribe("Run `mpiprof doctor` on the MPI program or library behind it.");
    } else {
        diagnose(diagnosis, GRADE_NOTE, TOPIC,
                 "%s links no MPI library. One that it loads later is profiled too.",
                 patient->name);
        prescribe("If it has a build for MPI, as gmx has gmx_mpi, use that. Else run `mpiprof "
                  "doctor` on the plug-in, module or program that calls MPI.");
    }
}

static void compare(const struct patient *patient, const struct binary *mpi,
                    struct diagnosis *diagnosis)
{
    const struct binary *own = patient_own_mpi(patient);
    const char *who = patient->has_mpi4py ? "mpi4py" : patient->name;
    if (!own) {
        diagnose(diagnosis, GRADE_NOTE, TOPIC, "%s uses %s (%s).", who, family_of(mpi), mpi->path);
    } else if (is_same_file(mpi->path, own->path)) {
        diagnose(diagnosis, GRADE_OK, TOPIC, "%s uses %s (%s), as this build does.", who,
                 family_of(mpi), mpi->path);
    } else if (strcmp(family_of(mpi), family_of(own)) != 0 ||
               strcmp(mpi->soname, own->soname) != 0) {
        diagnose(diagnosis, GRADE_PROBLEM, TOPIC, "%s uses %s (%s), but this build is for %s (%s).",
                 who, family_of(mpi), mpi->path, family_of(own), own->path);
        prescribe(REBUILD);
    } else {
        diagnose(diagnosis, GRADE_NOTE, TOPIC,
                 "%s uses another installation of %s (%s) than this build (%s). The job loads only "
                 "one of them, so their versions must be compatible.",
                 who, family_of(mpi), mpi->path, own->path);
        prescribe(REBUILD);
    }
}

void check_mpi(const struct patient *patient, struct diagnosis *diagnosis)
{
    if (!patient->profiler.count) {
        diagnose(diagnosis, GRADE_PROBLEM, "Build",
                 "This mpiprof has no libmpiprof.so. It reads runs, and cannot record them.");
        prescribe("Build it where the program's MPI is: ./configure MPICC=/path/to/mpicc.");
    }
    lacks_library(&patient->profiler, "libmpiprof.so", diagnosis);
    if (bars_preloading(patient, diagnosis) ||
        lacks_library(&patient->binaries, patient->name, diagnosis))
        return;
    const struct binary *mpi = binaries_mpi(&patient->binaries, patient_own_family(patient));
    if (mpi)
        compare(patient, mpi, diagnosis);
    else
        explain_absence(patient, diagnosis);
}
