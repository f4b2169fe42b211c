#include "util/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool terminal_can_draw(int descriptor)
{
    const char *kind = getenv("TERM");
    return isatty(descriptor) && kind && strcmp(kind, "dumb") != 0;
}

bool terminal_takes_colour(int descriptor)
{
    const char *refusal = getenv("NO_COLOR");
    return terminal_can_draw(descriptor) && !(refusal && *refusal);
}
