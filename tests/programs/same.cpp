/* same.c, compiled as C++. */

#define OMPI_SKIP_MPICXX
#include "same.c" // NOLINT(bugprone-suspicious-include)
