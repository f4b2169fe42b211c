#include "bindings/mpe/message.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/common.h"
#include "util/error.h"
#include "util/table.h"

/* Of buffers, at least the latest this many are remembered. Nothing tells when one is freed. */
#define GENERATION_BUFFERS 16384
#define STRING_HEAD_BYTES 2

struct packed {
    uint64_t address;
    uint8_t bytes[MESSAGE_BYTES];
    char types[MESSAGE_BYTES]; /* At the first byte of each value; else zero. */
    uint8_t end;               /* Of the latest value packed. */
    uint8_t extent;            /* Of all: a program may renew the first value and keep the rest. */
};

struct description {
    uint64_t number;
    char *format;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct table recent = TABLE_OF(struct packed, 1);
static struct table older = TABLE_OF(struct packed, 1);
static struct table formats = TABLE_OF(struct description, 1);

/* Zero for what is no type. For a string, that of its length. */
static size_t width_of(char type)
{
    static const uint8_t widths[UINT8_MAX + 1] = {
        ['s'] = 2, ['h'] = 2, ['d'] = 4, ['x'] = 4, ['e'] = 4, ['l'] = 8, ['X'] = 8, ['E'] = 8};
    return widths[(uint8_t)type];
}

/* Between this machine's order and big-endian, in either direction. */
static void copy_swapped(void *to, const void *from, size_t width)
{
    for (size_t i = 0; i < width; i++)
        ((uint8_t *)to)[i] =
            ((const uint8_t *)from)[__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? i : width - 1 - i];
}

static const struct packed *find_packed(const char *message)
{
    const uint64_t address = (uintptr_t)message;
    const struct packed *packed = table_find(&recent, &address);
    return packed ? packed : table_find(&older, &address);
}

static void remember(const char *message, size_t from, size_t to, char type)
{
    const struct packed *known = find_packed(message);
    struct packed packed = known ? *known : (struct packed){(uintptr_t)message};
    memcpy(packed.bytes, message, to);
    memset(packed.types + from, 0, to - from);
    for (size_t place = from; place < to; place += type == 's' ? MESSAGE_BYTES : width_of(type))
        packed.types[place] = type;
    packed.end = (uint8_t)to;
    packed.extent = MAX(packed.extent, packed.end);
    if (recent.entries.count == GENERATION_BUFFERS) {
        table_free(&older);
        older = recent;
        recent = TABLE_OF(struct packed, 1);
    }
    table_put(&recent, &packed);
}

bool message_pack(char *message, int *position, char type, int count, const void *values)
{
    const size_t width = width_of(type);
    if (!message || !position || *position < 0 || !width || count < 0 || (count && !values))
        return false;
    const size_t from = (size_t)*position;
    const size_t to = from + (type == 's' ? width + (size_t)count : width * (size_t)count);
    if (to > MESSAGE_BYTES)
        return false;

    if (type == 's') {
        copy_swapped(message + from, &(uint16_t){(uint16_t)count}, STRING_HEAD_BYTES);
        memmove(message + from + STRING_HEAD_BYTES, count ? values : "", (size_t)count);
    } else {
        for (size_t done = 0; from + done < to; done += width)
            copy_swapped(message + from + done, (const char *)values + done, width);
    }
    *position = (int)to;
    pthread_mutex_lock(&lock);
    remember(message, from, to, type);
    pthread_mutex_unlock(&lock);
    return true;
}

bool message_describe(int number, const char *format)
{
    const uint64_t key = (uint32_t)number;
    const bool wanted = format && *format;
    pthread_mutex_lock(&lock);
    struct description *known = wanted ? table_get(&formats, &key) : table_find(&formats, &key);
    if (known) {
        free(known->format);
        known->format = wanted ? strdup(format) : NULL;
    }
    const bool kept = !wanted || (known && known->format);
    pthread_mutex_unlock(&lock);
    return kept;
}

struct printer {
    const uint8_t *bytes;
    size_t place, size;
    struct message_text *out;
    size_t length;
};

__attribute__((format(printf, 2, 3))) static void print(struct printer *printer, const char *format,
                                                        ...)
{
    const size_t room = sizeof printer->out->text - printer->length;
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(printer->out->text + printer->length, room, format, arguments);
    va_end(arguments);
    printer->length += MIN((size_t)MAX(length, 0), room - 1);
}

/* False if the message ends before the value does. */
static bool print_value(struct printer *printer, char type)
{
    union {
        uint16_t length;
        int16_t h;
        int32_t d;
        int64_t l;
        float e;
        double wide_e;
    } value = {.l = 0};
    if (printer->place + width_of(type) > printer->size)
        return false;
    copy_swapped(&value, printer->bytes + printer->place, width_of(type));
    printer->place += width_of(type);
    switch (type) {
    case 's':
        if (printer->place + value.length > printer->size)
            return false;
        print(printer, "%.*s", value.length, (const char *)printer->bytes + printer->place);
        printer->place += value.length;
        break;
    case 'x':
    case 'X':
        print(printer, "%" PRIx64, type == 'x' ? (uint32_t)value.d : (uint64_t)value.l);
        break;
    case 'e':
    case 'E':
        print(printer, "%.*g", type == 'e' ? 7 : 15, type == 'e' ? value.e : value.wide_e);
        break;
    case 'h':
        print(printer, "%d", value.h);
        break;
    default:
        print(printer, "%" PRId64, type == 'd' ? value.d : value.l);
    }
    return true;
}

/* False unless the format asks for just the values that were packed, or the first few of them. */
static bool print_by_format(struct printer printer, const char *types, const char *format)
{
    for (; *format; format++) {
        if (*format != '%' || !width_of(format[1])) {
            print(&printer, "%c", *format);
            format += *format == '%' && format[1] == '%';
            continue;
        }
        const char wanted = *++format;
        if (printer.place >= printer.size || width_of(types[printer.place]) != width_of(wanted) ||
            (types[printer.place] == 's') != (wanted == 's') || !print_value(&printer, wanted))
            return false;
    }
    return true;
}

static void print_by_types(struct printer printer, const char *types)
{
    printer.out->text[0] = '\0';
    while (printer.place < printer.size) {
        if (!types[printer.place]) {
            printer.place++;
            continue;
        }
        print(&printer, "%s", printer.length ? " " : "");
        if (!print_value(&printer, types[printer.place]))
            return;
    }
}

/* The comparison stops at the first byte that differs, since a string may have taken the place. */
static bool print_packed(int number, const char *message, size_t most, struct message_text *out)
{
    pthread_mutex_lock(&lock);
    const struct packed *packed = find_packed(message);
    size_t same = 0;
    while (packed && same < MIN(packed->extent, most) &&
           packed->bytes[same] == (uint8_t)message[same])
        same++;
    const bool intact = packed && packed->end && same >= packed->end;
    const struct description *known = table_find(&formats, &(uint64_t){(uint32_t)number});
    if (intact && !(known && known->format &&
                    print_by_format((struct printer){packed->bytes, .size = same, .out = out},
                                    packed->types, known->format)))
        print_by_types((struct printer){packed->bytes, .size = packed->end, .out = out},
                       packed->types);
    pthread_mutex_unlock(&lock);
    return intact;
}

struct message_text message_read(int number, const char *message, size_t length, bool is_padded)
{
    KEEP_ERRNO;
    struct message_text out;
    if (print_packed(number, message, MIN(length, MESSAGE_BYTES), &out))
        return out;
    length = strnlen(message, MIN(length, MESSAGE_BYTES));
    while (is_padded && length && message[length - 1] == ' ')
        length--;
    *(char *)mempcpy(out.text, message, length) = '\0';
    return out;
}
