/* MPE's Fortran functions. The length of each string comes after all other arguments. It is read
 * as an int, which is right for compilers that pass 32 bits and for those that pass 64. */

#include <string.h>

#include "bindings/mpe/message.h"
#include "bindings/mpe/mpe_log.h"
#include "mpiprof.h"
#include "util/common.h"

/* Defines a function that returns `result`, under each name that compilers give it. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FORTRAN(lower, upper, parameters, result)                                                  \
    int mpe_##lower##_ parameters;                                                                 \
    __typeof__(mpe_##lower##_) mpe_##lower __attribute__((alias("mpe_" #lower "_"))),              \
        mpe_##lower##__ __attribute__((alias("mpe_" #lower "_"))),                                 \
        MPE_##upper __attribute__((alias("mpe_" #lower "_")));                                     \
    int mpe_##lower##_ parameters                                                                  \
    {                                                                                              \
        return result;                                                                             \
    }
// NOLINTEND(bugprone-macro-parentheses)

#define UNUSED __attribute__((unused))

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

static int log_message(int number, const char *message, int length)
{
    if (length <= 0)
        return MPE_Log_bare_event(number);
    mpiprof_numbered(number, message_read(number, message, (size_t)length, true).text);
    return MPE_LOG_OK;
}

// clang-format off
FORTRAN(init_log, INIT_LOG, (void), MPE_Init_log())
FORTRAN(finish_log, FINISH_LOG, (const char *name, int length),
        MPE_Finish_log(trim(name, length).text))
FORTRAN(initialized_logging, INITIALIZED_LOGGING, (void), MPE_Initialized_logging())
FORTRAN(stop_log, STOP_LOG, (void), MPE_Stop_log())
FORTRAN(start_log, START_LOG, (void), MPE_Start_log())

FORTRAN(log_get_state_eventids, LOG_GET_STATE_EVENTIDS, (int *begin, int *end),
        MPE_Log_get_state_eventIDs(begin, end))
FORTRAN(log_get_solo_eventid, LOG_GET_SOLO_EVENTID, (int *number), MPE_Log_get_solo_eventID(number))
FORTRAN(log_get_event_number, LOG_GET_EVENT_NUMBER, (void), MPE_Log_get_event_number())

FORTRAN(describe_state, DESCRIBE_STATE,
        (const int *begin, const int *end, const char *name, const char *colour, int name_length),
        MPE_Describe_state(*begin, *end, trim(name, name_length).text, colour))
FORTRAN(describe_info_state, DESCRIBE_INFO_STATE,
        (const int *begin, const int *end, const char *name, const char *colour, const char *format,
         int name_length, UNUSED int colour_length, int format_length),
        MPE_Describe_info_state(*begin, *end, trim(name, name_length).text, colour,
                                trim(format, format_length).text))
FORTRAN(describe_event, DESCRIBE_EVENT,
        (const int *number, const char *name, const char *colour, int name_length),
        MPE_Describe_event(*number, trim(name, name_length).text, colour))
FORTRAN(describe_info_event, DESCRIBE_INFO_EVENT,
        (const int *number, const char *name, const char *colour, const char *format,
         int name_length, UNUSED int colour_length, int format_length),
        MPE_Describe_info_event(*number, trim(name, name_length).text, colour,
                                trim(format, format_length).text))

FORTRAN(log_pack, LOG_PACK,
        (char *message, int *position, const char *type, const int *count, const void *values),
        MPE_Log_pack(message, position, *type, *count, values))
FORTRAN(log_bare_event, LOG_BARE_EVENT, (const int *number), MPE_Log_bare_event(*number))
FORTRAN(log_info_event, LOG_INFO_EVENT, (const int *number, const char *message, int length),
        log_message(*number, message, length))
FORTRAN(log_event, LOG_EVENT,
        (const int *number, UNUSED const int *data, const char *message, int length),
        log_message(*number, message, length))

FORTRAN(log_send, LOG_SEND, (const int *receiver, const int *tag, const int *bytes),
        MPE_Log_send(*receiver, *tag, *bytes))
FORTRAN(log_receive, LOG_RECEIVE, (const int *sender, const int *tag, const int *bytes),
        MPE_Log_receive(*sender, *tag, *bytes))
FORTRAN(log_sync_clocks, LOG_SYNC_CLOCKS, (void), MPE_Log_sync_clocks())
// clang-format on
