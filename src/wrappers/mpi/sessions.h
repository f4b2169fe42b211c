/* MPI sessions, with which a program may never call MPI_Init. */
#pragma once

#include <stdbool.h>

/* Opens a session of our own, and learns the ranks through it. Not collective. */
bool sessions_open_own(int *rank, int *ranks);

/* Must come with the application's last finalize, or MPI would never end. */
void sessions_close_own(void);
