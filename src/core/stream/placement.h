/* Where on its host this rank may run, from the helper that has hwloc. */
#pragma once

/* Defines the placement in the stream, if hwloc can tell it. */
void placement_record(void);
