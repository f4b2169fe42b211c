/* A thread's samples as a flame chart, on a track of their own. */
#pragma once

#include "export/frames.h"
#include "export/perfetto_packets.h"

/* The track is made under `parent` only if the thread has a sample within the window. */
void perfetto_write_samples(struct packets *packets, struct frames *frames,
                            const struct thread_facts *thread, uint64_t parent, uint32_t order);
