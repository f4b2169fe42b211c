#include "cli/version.h"

#ifndef HAVE_MPI
#define MPI_DESCRIPTION "none; this build reads runs, but cannot record them"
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
    fputs("mpiprof " PACKAGE_VERSION "\n"
          "MPI:                  " MPI_DESCRIPTION "\n"
          "Export to OTF2:       " OTF2_DESCRIPTION "\n"
          "Counters:             " PAPI_DESCRIPTION "\n"
          "Demangled C++ names:  " DEMANGLES "\n",
          out);
}
