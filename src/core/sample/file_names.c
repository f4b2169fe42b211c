#include "core/sample/file_names.h"

#include <unistd.h>

#include "core/loader/loaded.h"
#include "core/modules/registry.h"
#include "core/stream/stream.h"
#include "util/files.h"
#include "util/secrets.h"
#include "util/text.h"
#include "util/words.h"

#define SMALLEST_PAGE 4096
#define DELETED " (deleted)"

/* A file's id is its place plus one. */
static struct registry registry;
static char names[REGISTRY_PLACES][NAME_MAX + 1];

static uint32_t file_named(const char *name)
{
    const size_t length = strnlen(name, NAME_MAX);
    bool is_new = false;
    const uint32_t place =
        length ? registry_place(&registry, hash_bytes(0, name, length), &is_new) : REGISTRY_FULL;
    if (place == REGISTRY_FULL)
        return 0;
    if (is_new) {
        memcpy(names[place], name, length);
        registry_ready(&registry, place);
    }
    return place + 1;
}

/* What the kernel calls a pipe or a terminal differs from one to the next, and means nothing. */
static const char *name_of_target(int descriptor, const char *target)
{
    static const char *const standard[] = {"[stdin]", "[stdout]", "[stderr]"};
    if (*target == '/' && !text_starts_with_any(target, WORDS("/dev/pts/", "/dev/tty")))
        return path_base(target);
    if (descriptor <= STDERR_FILENO)
        return standard[descriptor];
    if (text_starts_with(target, "pipe:"))
        return "[pipe]";
    return text_starts_with(target, "socket:") ? "[socket]" : "";
}

uint32_t file_of_descriptor(int descriptor)
{
    if (descriptor < 0)
        return 0;
    char link[32] = "/proc/self/fd/";
    char *last = link + strlen(link);
    for (int rest = descriptor; rest >= 10; rest /= 10)
        last++;
    for (int rest = descriptor; last[0] != '/'; rest /= 10)
        *last-- = (char)('0' + rest % 10);

    char target[PATH_MAX];
    const ssize_t length = readlink(link, target, sizeof target - 1);
    if (length <= 0)
        return 0;
    target[length] = '\0';
    char *ending = target + MAX(length - (ssize_t)strlen(DELETED), 0);
    if (strcmp(ending, DELETED) == 0)
        *ending = '\0';
    return file_named(name_of_target(descriptor, target));
}

uint32_t file_of_path(uintptr_t path)
{
    char text[2 * SMALLEST_PAGE];
    size_t size = SMALLEST_PAGE - path % SMALLEST_PAGE;
    if (!read_carefully(path, text, size))
        return 0;
    if (!memchr(text, '\0', size) && read_carefully(path + size, text + size, SMALLEST_PAGE))
        size += SMALLEST_PAGE;
    return memchr(text, '\0', size) ? file_named(path_base(text)) : 0;
}

static void publish(void *unused, uint32_t place)
{
    (void)unused;
    SCOPED(buffer) name = {0};
    secrets_hide(names[place], &(enum secrecy){SECRECY_NONE}, &name);
    stream_put_record(&file_layout, &(struct file_record){place + 1, buffer_text(&name)});
}

void file_names_publish(void)
{
    registry_publish(&registry, publish, NULL);
}
