/* MPE, as far as mpiprof provides it: its logging. There are no graphics calls. */
#ifndef MPIPROF_MPE_H
#define MPIPROF_MPE_H

#include "mpe_log.h"

#endif
