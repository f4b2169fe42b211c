/* The records that tie a rank's threads together: OpenMP's forks, teams and joins, and the creation
 * and joining of plain threads.
 *
 * Readers match them by counting. So a parallel region has them only if all its threads' calls at
 * both ends are events, and none are written for a part of a run, or a rank with gaps. */
#pragma once

#include "output/export/export.h"
#include "output/export/otf2/definitions.h"

enum team_kind {
    TEAM_OPENMP,
    TEAM_PLAIN, /* All of a rank's threads. */
    TEAM_KINDS
};

struct thread_teams {
    struct export *export;
    struct definitions *definitions;
    OTF2_CommRef first_communicator;
    struct array teams;                 /* Each is a communicator. */
    struct array locations[TEAM_KINDS]; /* The members of all of them. */

    /* Of the present rank. */
    const struct rank *rank;
    OTF2_CommRef communicators[TEAM_KINDS];
    struct table ties, parts;
};

void thread_teams_open(struct thread_teams *teams, struct export *export,
                       struct definitions *definitions, OTF2_CommRef first_communicator);

/* Writes the definitions, which must follow those of MPI's groups, and frees the teams. */
void thread_teams_close(struct thread_teams *teams, OTF2_GroupRef first_group);

/* Reads the rank's calls among threads. `number` is its location group. */
void thread_teams_enter_rank(struct thread_teams *teams, const struct rank *rank, uint32_t number);

/* These come before the Enter of such a call, and after its Leave. */
void thread_teams_before_call(const struct thread_teams *teams, OTF2_EvtWriter *writer,
                              uint64_t event, OTF2_TimeStamp time);
void thread_teams_after_call(const struct thread_teams *teams, OTF2_EvtWriter *writer,
                             uint64_t event, OTF2_TimeStamp time);
