/* MPI-IO. An open file is a channel of its communicator.
 *
 * The library's I/O layer makes many MPI calls of its own, under both names. So everything between
 * file_before and the `_after` function goes unrecorded, and one of those must follow whatever the
 * call returns. */
#pragma once

#include "wrappers/mpi/collectives.h"
#include "wrappers/mpi/datatypes.h"

void file_before(struct call *call, MPI_File file);

/* For a call that moves no data. Returns whether it succeeded. */
bool file_after(const struct call *call);

void file_open_after(struct call *call, MPI_Comm parent, const char *name, const MPI_File *file);

/* `kind` is EVENT_READ or EVENT_WRITE. The bytes are those that were really moved. */
void file_transfer_after(struct call *call, enum event_kind kind, const MPI_Status *status);

/* The transfer is recorded by the call that completes it. */
void file_start_after(struct call *call, enum event_kind kind, bool is_collective,
                      const MPI_Request *request);
