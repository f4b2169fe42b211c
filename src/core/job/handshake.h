/* The start-up handshake. It finds out whether every rank has the library, since only then may the
 * profiler communicate.
 *
 * Each rank that has the library creates its stream. Rank 0 answers "yes" once it has seen all the
 * streams, and any rank answers "no" if it has waited too long. A rank answers by creating the file
 * RUN_HANDSHAKE, which only the first can do, and all ranks go by that file. So they all agree, and
 * none waits for ever. */
#pragma once

#include "trace/run.h"
#include "util/common.h"

struct handshake {
    bool everyone;
    bool ours; /* This rank wrote the answer, and so is the one to report a "no". */
};

/* Reads the answer, or writes it. A rank that can do neither sets `error` and removes its stream,
 * so that no other rank counts on it later. */
struct handshake handshake_reach(const struct run *run, uint32_t rank, struct error *error)
    OFFERED(handshake_reach);

/* Answers "no", unless another rank has answered. Fails with errno. */
int handshake_refuse(const struct run *run, struct handshake *handshake);

/* Removes the file of a "yes", once every rank has read it. */
void handshake_remove(const struct run *run) OFFERED(handshake_remove);

/* How long to wait for a rank that may not have the library. */
int64_t handshake_patience_ns(uint32_t ranks);

/* Sleeps for a tenth of the time waited so far, within bounds. */
void handshake_pause(int64_t waited_ns);
