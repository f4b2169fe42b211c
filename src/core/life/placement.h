/* Records where on its host this rank may run, if the helper that has hwloc can tell. */
#pragma once

void placement_record(void);

/* OpenMP's runtime may bind the first thread to one core before there is another, and its workers
 * to others later. If they have widened the rank's place since, this records it again. */
void placement_revise(void);
