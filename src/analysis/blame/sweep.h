/* Follows a location's events through the whole run, and says which activity each stands for. */
#pragma once

#include "analysis/blame/sweeper.h"

/* Collective. Reads a spool of struct wait_span, until it is closed. */
void sweep_input_open(struct sweep_input *input, const struct analysis *analysis,
                      struct spool *waits);
void sweep_input_close(struct sweep_input *input);

/* Locations must come in rising order. False without memory. sweep_free is due in either case. */
bool sweep_location(struct sweep *sweep, struct location *location, struct sweep_input *input);
void sweep_free(struct sweep *sweep);
