/* MPE's C functions. exports.map decides what the library shows. */

#include <stdbool.h>

#include "bindings/mpe/message.h"
#include "bindings/mpe/mpe_log.h"
#include "core/record/own_rank.h"
#include "mpiprof.h"
#include "util/common.h"
#include "util/files.h"
#include "util/launch.h"

#define FIRST_STATE_NUMBER 600
#define FIRST_SOLO_NUMBER 5000
#define FURTHER_STATE_NUMBERS (1 << 30) /* For those that would run into the solo events. */

_Static_assert(sizeof(MPE_LOG_BYTES) == MESSAGE_BYTES, "a message fills its buffer");

enum stage {
    STAGE_BEFORE,
    STAGE_LOGGING,
    STAGE_AFTER
};

static int stage;
static bool stopped;
static int next_state_number = FIRST_STATE_NUMBER, next_solo_number = FIRST_SOLO_NUMBER;

/* Kept, for an MPE_Finish_log that comes after MPI_Finalize. */
static const char *folder;
static bool speaks;

static void find_run(void)
{
    if (mpiprof_folder()) {
        folder = mpiprof_folder();
        speaks = mpiprof_own_rank() == 0;
    } else if (!folder) {
        speaks = is_first_rank();
    }
}

int MPE_Init_log(void)
{
    KEEP_ERRNO;
    if (__atomic_exchange_n(&stage, STAGE_LOGGING, __ATOMIC_ACQ_REL) == STAGE_BEFORE)
        find_run();
    return PUBLISHED(stopped) ? MPE_Start_log() : MPE_LOG_OK;
}

int MPE_Finish_log(const char *name)
{
    KEEP_ERRNO;
    PUBLISH(stage, STAGE_AFTER);
    mpiprof_flush();
    if (!FIRST_TIME())
        return MPE_LOG_OK;
    find_run();
    if (speaks && folder)
        complain("the MPE log \"%s\" is part of the run in %s", name ? name : "", folder);
    else if (speaks)
        complain("the MPE log \"%s\" was not recorded; try starting the program with mpiprof run",
                 name ? name : "");
    return MPE_LOG_OK;
}

int MPE_Initialized_logging(void)
{
    return PUBLISHED(stage);
}

const char *MPE_Log_merged_logfilename(void)
{
    return PUBLISHED(stage) == STAGE_AFTER && folder ? folder : "";
}

int MPE_Stop_log(void)
{
    PUBLISH(stopped, true);
    mpiprof_pause();
    return MPE_LOG_OK;
}

int MPE_Start_log(void)
{
    PUBLISH(stopped, false);
    mpiprof_resume();
    return MPE_LOG_OK;
}

int MPE_Log_get_event_number(void)
{
    const int number = __atomic_fetch_add(&next_state_number, 1, __ATOMIC_RELAXED);
    return number < FIRST_SOLO_NUMBER ? number : FURTHER_STATE_NUMBERS + number;
}

int MPE_Log_get_state_eventIDs(int *begin_number, int *end_number)
{
    *begin_number = MPE_Log_get_event_number();
    *end_number = MPE_Log_get_event_number();
    return MPE_LOG_OK;
}

int MPE_Log_get_solo_eventID(int *number)
{
    *number = __atomic_fetch_add(&next_solo_number, 1, __ATOMIC_RELAXED);
    return MPE_LOG_OK;
}

int MPE_Describe_info_state(int begin_number, int end_number, const char *name, const char *colour,
                            const char *format)
{
    (void)colour;
    KEEP_ERRNO;
    mpiprof_describe_pair(begin_number, end_number, name);
    return message_describe(begin_number, format) && message_describe(end_number, format)
               ? MPE_LOG_OK
               : MPE_LOG_NO_MEMORY;
}

int MPE_Describe_state(int begin_number, int end_number, const char *name, const char *colour)
{
    return MPE_Describe_info_state(begin_number, end_number, name, colour, NULL);
}

int MPE_Describe_comm_state(MPI_Comm communicator, int begin_number, int end_number,
                            const char *name, const char *colour, const char *format)
{
    (void)communicator;
    return MPE_Describe_info_state(begin_number, end_number, name, colour, format);
}

int MPE_Describe_info_event(int number, const char *name, const char *colour, const char *format)
{
    (void)colour;
    KEEP_ERRNO;
    mpiprof_describe_event(number, name);
    return message_describe(number, format) ? MPE_LOG_OK : MPE_LOG_NO_MEMORY;
}

int MPE_Describe_event(int number, const char *name, const char *colour)
{
    return MPE_Describe_info_event(number, name, colour, NULL);
}

int MPE_Describe_comm_event(MPI_Comm communicator, int number, const char *name, const char *colour,
                            const char *format)
{
    (void)communicator;
    return MPE_Describe_info_event(number, name, colour, format);
}

int MPE_Log_pack(MPE_LOG_BYTES message, int *position, char type, int count, const void *values)
{
    KEEP_ERRNO;
    return message_pack(message, position, type, count, values) ? MPE_LOG_OK : MPE_LOG_PACK_FAIL;
}

int MPE_Log_bare_event(int number)
{
    mpiprof_numbered(number, NULL);
    return MPE_LOG_OK;
}

int MPE_Log_info_event(int number, const char *message)
{
    mpiprof_numbered(number,
                     message ? message_read(number, message, MESSAGE_BYTES, false).text : NULL);
    return MPE_LOG_OK;
}

int MPE_Log_event(int number, int unused, const char *message)
{
    (void)unused;
    return MPE_Log_info_event(number, message);
}

int MPE_Log_comm_event(MPI_Comm communicator, int number, const char *message)
{
    (void)communicator;
    return MPE_Log_info_event(number, message);
}

int MPE_Log_send(int receiver, int tag, int bytes)
{
    (void)receiver, (void)tag, (void)bytes;
    return MPE_LOG_OK;
}

__typeof__(MPE_Log_send) MPE_Log_receive __attribute__((alias("MPE_Log_send")));
__typeof__(MPE_Log_comm_send) MPE_Log_comm_receive __attribute__((alias("MPE_Log_comm_send")));

int MPE_Log_comm_send(MPI_Comm communicator, int receiver, int tag, int bytes)
{
    (void)communicator;
    return MPE_Log_send(receiver, tag, bytes);
}

int MPE_Log_sync_clocks(void)
{
    return MPE_LOG_OK;
}
