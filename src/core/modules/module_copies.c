#include "core/modules/module_copies.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/process/state.h"
#include "util/timing.h"

#define TURN_NS (2 * NS_PER_S)

struct watched_file {
    struct watched_file *next;
    uint64_t key;
    uintptr_t address;
    struct file_pin pin;
    char path[];
};

/* The list only grows, and without the lock: no new call site waits for a copy to be made. */
static struct watched_file *files;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    const struct run *run;
    uint32_t rank;
    uint64_t room_bytes;
    int64_t start_ns, last_turn;
} own;

void module_copies_start(const struct run *run, uint32_t rank, uint64_t room_bytes)
{
    own.run = run;
    own.rank = rank;
    own.room_bytes = room_bytes;
    own.start_ns = monotonic_ns();
}

void module_copies_watch(const struct module_record *module, uintptr_t address,
                         struct file_pin *pin)
{
    const size_t path_bytes = strlen(module->path) + 1;
    struct watched_file *file = pin->page ? malloc(sizeof *file + path_bytes) : NULL;
    if (!file) {
        file_pin_release(pin);
        return;
    }
    *file = (struct watched_file){files, module_key(module), address, *pin};
    memcpy(file->path, module->path, path_bytes);
    PUBLISH(files, file);
}

/* Others may be allowed to read the run, but not the program. */
static void copy(struct watched_file *file)
{
    static struct path path;
    path = module_copy_path(own.run, file->key);
    const int descriptor = open(path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0)
        return;
    const bool written = file_pin_write(&file->pin, descriptor, &own.room_bytes);
    if (close(descriptor) < 0 || !written)
        unlink(path.text);
}

static bool is_unloaded(const struct watched_file *file)
{
    const uintptr_t page = file->address & ~((uintptr_t)sysconf(_SC_PAGESIZE) - 1);
    return mincore((void *)page, 1, &(unsigned char){0}) < 0 && errno == ENOMEM;
}

void module_copies_check(enum releasing releasing)
{
    SHIELD;
    HOLD(&lock);
    for (struct watched_file *file = PUBLISHED(files); file; file = file->next) {
        if (!file->pin.page || (releasing == RELEASE_UNLOADED && !is_unloaded(file)))
            continue;
        const bool is_lost = !file_pin_is_at(&file->pin, file->path);
        if (is_lost)
            copy(file);
        if (is_lost || releasing != RELEASE_LOST)
            file_pin_release(&file->pin);
    }
}

void module_copies_check_in_turn(void)
{
    const int64_t turn = (monotonic_ns() - own.start_ns) / TURN_NS;
    if (turn != own.last_turn && (turn - 1) % own.run->ranks == own.rank)
        module_copies_check(RELEASE_LOST);
    own.last_turn = turn;
}
