#include "cli/version.h"

#include "util/adapters.h"

#ifdef HAVE_MPI
#define LIMITS ""
#else
#define LIMITS "; this build reads runs, but cannot record them"
#endif

#ifndef HAVE_OTF2
#define OTF2_DESCRIPTION "no"
#endif

#ifndef HAVE_PAPI
#define PAPI_DESCRIPTION "no"
#endif

#ifdef HAVE_DEMANGLER
#define DEMANGLES "yes"
#else
#define DEMANGLES "no"
#endif

void print_version(FILE *out)
{
    SCOPED(adapters) adapters = adapters_read();
    SCOPED(buffer) names = {0};
    adapters_describe(&adapters, &names);
    fprintf(out,
            "mpiprof " PACKAGE_VERSION "\n"
            "MPI:                  %s" LIMITS "\n"
            "Export to OTF2:       " OTF2_DESCRIPTION "\n"
            "Counters:             " PAPI_DESCRIPTION "\n"
            "Demangled C++ names:  " DEMANGLES "\n",
            buffer_text(&names));
}
