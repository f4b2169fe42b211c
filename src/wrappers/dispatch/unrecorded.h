/* Says why, when the program of `mpiprof run` ends and nothing was recorded. Processes that only
 * inherit the library never speak, but let the program know if they open MPI. */
#pragma once

#include "util/common.h"

/* From here on, whatever goes wrong has a message of its own. */
void unrecorded_note_opening(void) OFFERED(unrecorded_note_opening);

/* For a process that ends without its destructors. */
void unrecorded_speak(void);
