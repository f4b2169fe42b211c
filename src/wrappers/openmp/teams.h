/* The steps of a parallel region and of a barrier, which are the same for every runtime:
 *
 *     the encountering thread    team_fork, share_lead, ..., share_end, team_join
 *     each worker                         share_follow, ..., share_end
 */
#pragma once

#include "wrappers/openmp/workers.h"

/* The calling thread's seat in its innermost recorded team. A worker keeps it after its share. */
extern THREAD_LOCAL struct seat *this_seat;

/* A ticket is the one word that a runtime passes from a fork to its threads. It points to the
 * region. Its highest bits are the lowest of the time at which the team's last region ended, which
 * saves each worker a cache miss. */
#define TICKET_ADDRESS_BITS 48

HOT struct region *region_of(uint64_t ticket)
{
    return (struct region *)(ticket & ((UINT64_C(1) << TICKET_ADDRESS_BITS) - 1));
}

/* Returns the ticket, or zero if the region is not to be recorded. It fills in the team. */
uint64_t team_fork(const struct region *region, uint32_t asked_size);

/* False if the share is not recorded, as in a team of one. Then share_end must not follow. */
bool share_lead(uint64_t ticket, uint32_t team_size);
bool share_follow(uint64_t ticket, uint32_t index);

/* Enters the closing barrier. */
void share_end(void);

void team_join(struct team *team);

/* False if the barrier is not recorded. Then neither of the next two must follow. */
bool barrier_enter(uint64_t return_address);
void barrier_leave(void);

/* The call has returned without passing the barrier. */
void barrier_withdraw(void);
