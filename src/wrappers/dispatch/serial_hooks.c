/* The moments at which a serial run begins and ends. This file is linked after all others that have
 * a constructor, since the run needs those to have run. */

#include <stdlib.h>
#include <unistd.h>

#include "core/loader/dynamic.h"
#include "core/process/state.h"
#include "wrappers/dispatch/unrecorded.h"
#include "wrappers/openmp/attach.h"
#include "wrappers/serial/serial.h"

__attribute__((constructor)) static void start_if_serial(void)
{
    KEEP_ERRNO;
    if (!serial_is_wanted())
        return;
    unrecorded_note_opening();
    openmp_attach();
    serial_start();
}

#define EXIT(name, last_words)                                                                     \
    EXPORT void name(int status)                                                                   \
    {                                                                                              \
        static void *next;                                                                         \
        serial_exit(status);                                                                       \
        last_words;                                                                                \
        ((void (*)(int))next_in_line(&next, #name))(status);                                       \
        __builtin_unreachable();                                                                   \
    }

/* Shells end without running destructors. */
EXIT(_exit, unrecorded_speak())
EXIT(_Exit, unrecorded_speak())
EXIT(exit, )
