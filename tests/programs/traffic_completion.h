/* Completes an array of requests in each of the ways that MPI has, for traffic.c. */
#pragma once

#include <sched.h>

#include "common.h"

enum {
    COMPLETION_WAYS = 9,
    MAX_REQUESTS = 256
};

static void complete_singly(int way, MPI_Request *request, MPI_Status *status)
{
    for (int done = way == 0; !done; sched_yield()) {
        if (way == 1)
            MPI_Test(request, &done, status);
        else
            MPI_Request_get_status(*request, &done, status);
    }
    MPI_Wait(request, status);
}

/* Returns whether all are complete. */
static int complete_several(int way, int count, MPI_Request *requests, MPI_Status *statuses,
                            MPI_Status *status)
{
    int indices[MAX_REQUESTS];
    int done = 1;
    int found = MPI_UNDEFINED;
    if (way == 3)
        MPI_Waitall(count, requests, statuses);
    else if (way == 4)
        MPI_Testall(count, requests, &done, statuses);
    else if (way == 5)
        MPI_Waitany(count, requests, &found, status);
    else if (way == 6)
        MPI_Testany(count, requests, &found, &done, status);
    else if (way == 7)
        MPI_Waitsome(count, requests, &found, indices, statuses);
    else
        MPI_Testsome(count, requests, &found, indices, statuses);
    return done && found == MPI_UNDEFINED;
}

static void complete_all(int way, int with_statuses, int count, MPI_Request *requests)
{
    MPI_Status statuses[MAX_REQUESTS];
    MPI_Status *status = with_statuses ? statuses : MPI_STATUS_IGNORE;
    for (int i = count - 1; way < 3 && i >= 0; i--)
        complete_singly(way, &requests[i], status);
    while (way >= 3 && !complete_several(way, count, requests,
                                         with_statuses ? statuses : MPI_STATUSES_IGNORE, status))
        sched_yield();
    for (int i = 0; i < count; i++)
        if (requests[i] != MPI_REQUEST_NULL)
            MPI_Request_free(&requests[i]);
}
