/* One-sided communication. A window is a channel of its communicator. */
#pragma once

#include "wrappers/mpi/collectives.h"
#include "wrappers/mpi/datatypes.h"

void window_create_after(struct call *call, const char *name, MPI_Comm parent, MPI_Win window);
void window_rename_after(MPI_Win window, const char *name);

/* Notes the window, and the target if it is not MPI_PROC_NULL. */
void window_before(struct call *call, MPI_Win window, int target);

/* Comes first for every access. One that `can_poll` does so if it reads the same place as the
 * thread's access before it, which a flush or an unlock has completed. */
void window_note_read(struct call *call, bool can_poll, MPI_Aint displacement);

/* Records what goes to the target, and what comes back from it, where the count is not negative. */
void window_access_after(struct call *call, MPI_Count put_count, MPI_Datatype put_type,
                         MPI_Count get_count, MPI_Datatype get_type, const MPI_Request *request);

/* Closes or flushes the epoch at the noted target, or with PEER_ANY at all. */
void window_sync_after(struct call *call, enum event_kind kind, int32_t peer);

void window_lock_after(struct call *call, uint32_t flags, int32_t peer);

/* One MPI_Win_sync after another polls the rank's own part of the window. */
void window_refresh_after(struct call *call);

/* MPI_Win_start, and with FLAG_EXPOSURE, MPI_Win_post. There is an event for each member. */
void window_open_group_after(struct call *call, MPI_Group group, uint32_t flags);

/* `done` is MPI_Win_test's flag, or NULL. */
void window_end_exposure_after(struct call *call, const int *done);

struct doomed_communicator window_free_before(struct call *call, const MPI_Win *window);
