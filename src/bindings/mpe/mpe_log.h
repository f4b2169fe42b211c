/* MPE's logging interface, recorded by mpiprof. Link with -lmpe, ahead of the MPI library.
 *
 * A state is a pair of event numbers, and shows as a region. A solo event has one number. Colours
 * and communicators are ignored. Any thread may call these, and none of them communicates. They
 * return MPE_LOG_OK unless they say otherwise. */
#ifndef MPIPROF_MPE_LOG_H
#define MPIPROF_MPE_LOG_H

#include <mpi.h>
#include <stddef.h>

#define MPE_LOG_OK 0
#define MPE_LOG_LOCKED_OUT 1
#define MPE_LOG_NO_MEMORY 2
#define MPE_LOG_FILE_PROB 3
#define MPE_LOG_NOT_INITIALIZED 4
#define MPE_LOG_PACK_FAIL 5

#define MPE_Log_OK MPE_LOG_OK
#define MPE_Log_LOCKED_OUT MPE_LOG_LOCKED_OUT
#define MPE_Log_NO_MEMORY MPE_LOG_NO_MEMORY
#define MPE_Log_FILE_PROB MPE_LOG_FILE_PROB
#define MPE_Log_NOT_INITIALIZED MPE_LOG_NOT_INITIALIZED
#define MPE_Log_PACK_FAIL MPE_LOG_PACK_FAIL

#define MPE_LOG_BYTESIZE ((size_t)32)
typedef char MPE_LOG_BYTES[MPE_LOG_BYTESIZE];

#ifdef __cplusplus
extern "C" {
#endif

/* The run lasts from MPI_Init to MPI_Finalize, whenever these are called. */
int MPE_Init_log(void);
int MPE_Finish_log(const char *name); /* Rank 0 says where the run is. */
int MPE_Initialized_logging(void);    /* 0 before the first, 1 between, 2 after the second. */
const char *MPE_Log_merged_logfilename(void); /* The run's folder, after MPE_Finish_log. */

/* Pause and resume all of the rank's recording. */
int MPE_Stop_log(void);
int MPE_Start_log(void);

/* Numbers that this process has not given out before. */
int MPE_Log_get_state_eventIDs(int *begin_number, int *end_number);
int MPE_Log_get_solo_eventID(int *number);
int MPE_Log_get_event_number(void); /* Returns the number. */

/* A format, which may be NULL, has a % and a type for each value that messages will hold. */
int MPE_Describe_state(int begin_number, int end_number, const char *name, const char *colour);
int MPE_Describe_info_state(int begin_number, int end_number, const char *name, const char *colour,
                            const char *format);
int MPE_Describe_comm_state(MPI_Comm communicator, int begin_number, int end_number,
                            const char *name, const char *colour, const char *format);
int MPE_Describe_event(int number, const char *name, const char *colour);
int MPE_Describe_info_event(int number, const char *name, const char *colour, const char *format);
int MPE_Describe_comm_event(MPI_Comm communicator, int number, const char *name, const char *colour,
                            const char *format);

/* Puts `count` values at `*position` of a message, and advances that. The types are h, d and l for
 * integers of 2, 4 and 8 bytes; x and X for those of 4 and 8 in hexadecimal; e and E for float and
 * double; and s for one string of `count` bytes, which takes two more. Returns MPE_LOG_PACK_FAIL,
 * and changes nothing, for another type or if there is no room. */
int MPE_Log_pack(MPE_LOG_BYTES message, int *position, char type, int count, const void *values);

/* A message is NULL, a buffer that MPE_Log_pack has filled, or a string. */
int MPE_Log_bare_event(int number);
int MPE_Log_info_event(int number, const char *message);
int MPE_Log_event(int number, int unused, const char *message);
int MPE_Log_comm_event(MPI_Comm communicator, int number, const char *message);

/* These have nothing to do, since mpiprof links all messages and aligns the clocks by itself. */
int MPE_Log_send(int receiver, int tag, int bytes);
int MPE_Log_receive(int sender, int tag, int bytes);
int MPE_Log_comm_send(MPI_Comm communicator, int receiver, int tag, int bytes);
int MPE_Log_comm_receive(MPI_Comm communicator, int sender, int tag, int bytes);
int MPE_Log_sync_clocks(void);

#ifdef __cplusplus
}
#endif

#endif
