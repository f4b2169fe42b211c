/* Decides whether every rank has the library, so that the ranks may communicate about it.
 *
 * A rank that is present has created its stream. Rank 0 says yes when it has seen them all, and any
 * rank says no when it has waited too long. Whoever speaks first creates the handshake file, and
 * everyone obeys that file. So all ranks agree, and none waits for ever. */
#pragma once

#include "trace/run.h"
#include "util/common.h"

struct handshake {
    bool everyone;
    bool ours; /* This rank gave it, and so speaks for the job if the answer is no. */
};

/* A rank that can neither find nor give one sets `error`, and withdraws its stream, so that nobody
 * counts on it later. */
struct handshake handshake_reach(const struct run *run, uint32_t rank, struct error *error)
    OFFERED(handshake_reach);

/* Says no, unless another rank has. Fails with errno. */
int handshake_refuse(const struct run *run, struct handshake *handshake);

/* Removes a yes, once every rank has read it. */
void handshake_remove(const struct run *run) OFFERED(handshake_remove);
