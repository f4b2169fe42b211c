/* Packs the messages of MPE's events, and turns them into text. For any thread.
 *
 * Programs also pass short strings where a packed buffer belongs, and the bytes cannot tell which
 * it is without being read. So a buffer counts as packed only while it holds what was packed there.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define MESSAGE_BYTES 32

struct message_text {
    char text[512];
};

/* As MPE_Log_pack. False if nothing was done. */
bool message_pack(char *message, int *position, char type, int count, const void *values);

/* Keeps the format of an event number's messages. NULL or "" is none. False without memory. */
bool message_describe(int number, const char *format);

/* Reads no more than `length` bytes, nor than MESSAGE_BYTES. A plain string ends at its NUL, and if
 * `is_padded` loses its trailing blanks. Keeps errno. */
struct message_text message_read(int number, const char *message, size_t length, bool is_padded);
