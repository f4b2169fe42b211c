#include "doctor/checks.h"
#include "util/adapters.h"
#include "util/program.h"

#define TOPIC "MPI"

static bool bars_preloading(const struct patient *patient)
{
    const struct binary *program = patient->binaries.items;
    if (program->is_foreign) {
        diagnose(GRADE_PROBLEM, TOPIC, "%s is for another processor.", program->path);
        prescribe("Build and run mpiprof on the kind of node that runs the program.");
    } else if (program->is_elf && !program->needs_libraries) {
        diagnose(GRADE_PROBLEM, TOPIC,
                 "%s is linked statically, so no library can be loaded into it.", program->path);
        prescribe("Link it again, without -static.");
    } else if (program->defines_mpi && !*program->soname) {
        diagnose(GRADE_PROBLEM, TOPIC,
                 "%s has MPI linked into it, so its calls cannot be intercepted.", program->path);
        prescribe("Link it with the shared MPI library.");
    } else if (program_is_privileged(program->path)) {
        diagnose(GRADE_PROBLEM, TOPIC,
                 "%s is set-user-ID or set-group-ID, so the loader will not preload the profiler.",
                 program->path);
        prescribe("Profile a copy without that bit.");
    } else {
        return false;
    }
    return true;
}

static void explain_absence(const struct patient *patient)
{
    if (patient->is_python) {
        diagnose(GRADE_NOTE, TOPIC,
                 "No mpi4py with an MPI library was found in the usual places for %s.",
                 patient->name);
        prescribe("Run `mpiprof doctor` on the file that Python gives as mpi4py.MPI.__file__.");
    } else if (patient->interpreter) {
        diagnose(GRADE_NOTE, TOPIC,
                 "%s is a script for %s. What it starts or loads is profiled too.", patient->name,
                 patient->interpreter);
        prescribe("Run `mpiprof doctor` on the MPI program or library behind it.");
    } else {
        diagnose(GRADE_NOTE, TOPIC,
                 "%s links no MPI library. One that it loads later is profiled too.",
                 patient->name);
        prescribe("If it has a build for MPI, as gmx has gmx_mpi, use that. Else run `mpiprof "
                  "doctor` on the plug-in, module or program that calls MPI.");
    }
}

static void find_adapter(const struct patient *patient, const struct adapters *adapters)
{
    ARRAY_EACH (const struct binary, binary, &patient->binaries) {
        if (binary->is_missing) {
            diagnose(GRADE_PROBLEM, TOPIC, "%s needs %s, which is not found.", patient->name,
                     binary->path);
            prescribe("Load the modules that it was built with, or set LD_LIBRARY_PATH.");
            return;
        }
    }
    const char *family = NULL;
    const struct binary *mpi = binaries_mpi(&patient->binaries, &family);
    if (!mpi) {
        explain_absence(patient);
        return;
    }
    const char *who = patient->has_mpi4py ? "mpi4py" : patient->name;
    const struct adapter *adapter = adapters_choose(adapters, family, mpi->path);
    if (!mpi->has_mpi_3) {
        diagnose(GRADE_PROBLEM, TOPIC, "%s uses %s, which is older than MPI 3.", who, mpi->path);
        prescribe("Build it with a newer MPI library.");
    } else if (!adapter) {
        diagnose(GRADE_PROBLEM, TOPIC, "%s uses %s (%s), for which there is no adapter.", who,
                 family, mpi->path);
        prescribe(ADAPTER_ADVICE ".");
    } else {
        diagnose(GRADE_OK, TOPIC, "%s uses %s (%s), and gets the adapter for %s%s.", who, family,
                 mpi->path, adapter->description,
                 adapter_was_built_with(adapter, mpi->path) ? "" : ", which is of that family");
    }
}

void check_mpi(const struct patient *patient, const char *library)
{
    SCOPED(adapters) adapters = adapters_read();
    SCOPED(buffer) names = {0};
    adapters_describe(&adapters, &names);
    if (library && adapters.list.count) {
        diagnose(GRADE_OK, "Adapters", "%s.", buffer_text(&names));
    } else {
        diagnose(GRADE_PROBLEM, "Build",
                 "This mpiprof has no %s. It reads runs, and cannot record them.",
                 library ? "adapter" : "libmpiprof.so");
        prescribe("Build it where the program's MPI is: ./configure --with-mpi=/path/to/mpicc.");
    }
    if (!bars_preloading(patient))
        find_adapter(patient, &adapters);
}
