/* MPE's Fortran functions. The length of each string comes after all other arguments. It is read
 * as an int, which is right for compilers that pass 32 bits and for those that pass 64. */

#include <string.h>

#include "bindings/mpe/message.h"
#include "bindings/mpe/mpe_log.h"
#include "mpiprof.h"
#include "util/common.h"
#include "util/error.h"

/* Defines a function under each name that compilers give it. */
#define FORTRAN(lower, upper, ...)                                                                 \
    int mpe_##lower##_(__VA_ARGS__);                                                               \
    __typeof__(mpe_##lower##_) mpe_##lower __attribute__((alias("mpe_" #lower "_"))),              \
        mpe_##lower##__ __attribute__((alias("mpe_" #lower "_"))),                                 \
        MPE_##upper __attribute__((alias("mpe_" #lower "_")));                                     \
    int mpe_##lower##_(__VA_ARGS__)

struct trimmed {
    char text[1024];
};

static struct trimmed trim(const char *text, int length)
{
    struct trimmed trimmed = {""};
    while (length > 0 && text[length - 1] == ' ')
        length--;
    if (length > 0)
        memcpy(trimmed.text, text, MIN((size_t)length, sizeof trimmed.text - 1));
    return trimmed;
}

FORTRAN(init_log, INIT_LOG, void)
{
    return MPE_Init_log();
}

FORTRAN(finish_log, FINISH_LOG, const char *name, int length)
{
    return MPE_Finish_log(trim(name, length).text);
}

FORTRAN(initialized_logging, INITIALIZED_LOGGING, void)
{
    return MPE_Initialized_logging();
}

FORTRAN(stop_log, STOP_LOG, void)
{
    return MPE_Stop_log();
}

FORTRAN(start_log, START_LOG, void)
{
    return MPE_Start_log();
}

FORTRAN(log_get_state_eventids, LOG_GET_STATE_EVENTIDS, int *begin_number, int *end_number)
{
    return MPE_Log_get_state_eventIDs(begin_number, end_number);
}

FORTRAN(log_get_solo_eventid, LOG_GET_SOLO_EVENTID, int *number)
{
    return MPE_Log_get_solo_eventID(number);
}

FORTRAN(log_get_event_number, LOG_GET_EVENT_NUMBER, void)
{
    return MPE_Log_get_event_number();
}

FORTRAN(describe_state, DESCRIBE_STATE, const int *begin_number, const int *end_number,
        const char *name, const char *colour, int name_length)
{
    return MPE_Describe_state(*begin_number, *end_number, trim(name, name_length).text, colour);
}

FORTRAN(describe_info_state, DESCRIBE_INFO_STATE, const int *begin_number, const int *end_number,
        const char *name, const char *colour, const char *format, int name_length,
        int colour_length, int format_length)
{
    (void)colour_length;
    return MPE_Describe_info_state(*begin_number, *end_number, trim(name, name_length).text, colour,
                                   trim(format, format_length).text);
}

FORTRAN(describe_event, DESCRIBE_EVENT, const int *number, const char *name, const char *colour,
        int name_length)
{
    return MPE_Describe_event(*number, trim(name, name_length).text, colour);
}

FORTRAN(describe_info_event, DESCRIBE_INFO_EVENT, const int *number, const char *name,
        const char *colour, const char *format, int name_length, int colour_length,
        int format_length)
{
    (void)colour_length;
    return MPE_Describe_info_event(*number, trim(name, name_length).text, colour,
                                   trim(format, format_length).text);
}

FORTRAN(log_pack, LOG_PACK, char *message, int *position, const char *type, const int *count,
        const void *values)
{
    return MPE_Log_pack(message, position, *type, *count, values);
}

FORTRAN(log_bare_event, LOG_BARE_EVENT, const int *number)
{
    return MPE_Log_bare_event(*number);
}

FORTRAN(log_info_event, LOG_INFO_EVENT, const int *number, const char *message, int length)
{
    if (length <= 0)
        return MPE_Log_bare_event(*number);
    KEEP_ERRNO;
    struct message_text text;
    message_from_fortran(*number, message, (size_t)length, &text);
    mpiprof_numbered(*number, text.text);
    return MPE_LOG_OK;
}

FORTRAN(log_event, LOG_EVENT, const int *number, const int *unused, const char *message, int length)
{
    (void)unused;
    return mpe_log_info_event_(number, message, length);
}

FORTRAN(log_send, LOG_SEND, const int *receiver, const int *tag, const int *bytes)
{
    return MPE_Log_send(*receiver, *tag, *bytes);
}

FORTRAN(log_receive, LOG_RECEIVE, const int *sender, const int *tag, const int *bytes)
{
    return MPE_Log_receive(*sender, *tag, *bytes);
}

FORTRAN(log_sync_clocks, LOG_SYNC_CLOCKS, void)
{
    return MPE_Log_sync_clocks();
}
