/* Whether output may hold more than plain text. */
#pragma once

#include <stdbool.h>

/* It is a terminal, and one that can move its cursor. */
bool terminal_can_draw(int descriptor);

/* The same, unless the user has set NO_COLOR. */
bool terminal_takes_colour(int descriptor);
