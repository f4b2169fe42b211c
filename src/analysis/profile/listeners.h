/* A listener is a thread that stands by for messages while another does the rank's work: a control
 * thread, a progress thread or a server. Its waiting holds nothing up, so it counts as a relay. */
#pragma once

#include "analysis/model/rank.h"

/* Adds the listeners to the relays of a rank whose polls have been judged. */
void listeners_find(struct rank *rank);
