/* Who takes part with this rank in a communicator's neighbourhood collectives. */
#pragma once

#include "wrappers/mpi/collectives.h"

/* Defines them in the stream, the first time. Only after such a call has succeeded. */
void neighbours_define(const struct collective *collective);
