/* Where on its host this rank may run, from hwloc. */
#pragma once

/* Defines the placement in the stream, if hwloc can tell it. */
void placement_record(void);
