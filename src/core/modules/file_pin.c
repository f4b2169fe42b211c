#include "core/modules/file_pin.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/loader/loaded.h"
#include "trace/module_identity.h"

#ifndef MREMAP_DONTUNMAP
#define MREMAP_DONTUNMAP 4
#endif

#define WINDOW_BYTES ((size_t)1 << 20)

static size_t page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

/* Network libraries patch mremap, and take every call of it for the end of the old mapping. */
static void *remap_page(void *page, size_t size_bytes, int flags)
{
    const long moved =
        syscall(SYS_mremap, page, page_bytes(), size_bytes, MREMAP_MAYMOVE | flags, NULL);
    return moved == -1 ? NULL : (void *)moved;
}

static bool share_file(const struct mapping *a, const struct mapping *b)
{
    return a && a->path && a->device == b->device && a->inode == b->inode;
}

static bool holds_file_of(const struct file_pin *pin, const struct mapping *mapping)
{
    if (pin->status.st_dev == mapping->device && pin->status.st_ino == mapping->inode)
        return true;
    SCOPED(mappings) mappings = mappings_read();
    return share_file(mapping_at(&mappings, (uintptr_t)pin->page), mapping);
}

static bool pin_by_name(struct file_pin *pin, const struct mapping *mapping, const char *path,
                        uint64_t *contents)
{
    SCOPED_FILE descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    void *page = fstat(descriptor, &pin->status) == 0
                     ? mmap(NULL, page_bytes(), PROT_READ, MAP_PRIVATE, descriptor, 0)
                     : MAP_FAILED;
    pin->page = page == MAP_FAILED ? NULL : page;
    if (!pin->page || !holds_file_of(pin, mapping))
        file_pin_release(pin);
    else if (contents)
        *contents = contents_fingerprint(descriptor);
    return pin->page != NULL;
}

/* False if the process has a copy of its own, because something wrote to the page. */
static bool is_as_in_file(uintptr_t page)
{
    const uint64_t present = UINT64_C(1) << 63;
    const uint64_t swapped = UINT64_C(1) << 62;
    const uint64_t of_file = UINT64_C(1) << 61;
    uint64_t entry;
    SCOPED_FILE descriptor = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    return read_fully_at(descriptor, &entry, sizeof entry, page / page_bytes() * sizeof entry) ==
               0 &&
           (entry & of_file || !(entry & (present | swapped)));
}

struct doubling {
    struct file_pin *pin;
    const struct mapping *mapping;
};

/* Since Linux 5.13, a page can be moved out of a file's mapping that stays as it is, and fetches
 * the page again when it is next used. */
static void double_first_page(void *argument)
{
    const struct doubling *doubling = argument;
    SCOPED(mappings) mappings = mappings_read();
    ARRAY_EACH (const struct mapping, start, &mappings.list)
        if (!doubling->pin->page && share_file(start, doubling->mapping) && !start->offset &&
            (start->protection & ~PROT_EXEC) == PROT_READ && is_as_in_file(start->start))
            doubling->pin->page = remap_page((void *)start->start, page_bytes(), MREMAP_DONTUNMAP);
}

struct file_pin file_pin_take(const struct mapping *mapping, uint64_t *contents)
{
    struct file_pin pin = {0};
    if (!pin_by_name(&pin, mapping, mapping->path, contents) &&
        !pin_by_name(&pin, mapping, "/proc/self/exe", contents))
        loaded_hold(double_first_page, &(struct doubling){&pin, mapping});
    return pin;
}

bool file_pin_is_at(const struct file_pin *pin, const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_dev == pin->status.st_dev &&
           status.st_ino == pin->status.st_ino;
}

/* Only the kernel touches the pages, so the end of the file is EFAULT, and not a signal. Some file
 * systems then write none of the piece. Returns how much was written, and leaves errno. */
static size_t write_window(int descriptor, const char *window, uint64_t *room_bytes)
{
    size_t done = 0;
    for (size_t piece = WINDOW_BYTES; done < WINDOW_BYTES;) {
        const size_t wanted = MIN(MIN(piece, WINDOW_BYTES - done), *room_bytes);
        errno = EFBIG;
        const bool fits =
            wanted && file_may_reach((uint64_t)lseek(descriptor, 0, SEEK_CUR) + wanted);
        const ssize_t count =
            fits ? file_count_written(write(descriptor, window + done, wanted)) : -1;
        if (count > 0) {
            done += (size_t)count;
            *room_bytes -= (size_t)count;
        } else if (piece > page_bytes()) {
            piece = page_bytes();
        } else {
            break;
        }
    }
    return done;
}

/* The mapping slides over the file, so that little of it is ever in the process's memory. */
bool file_pin_write(struct file_pin *pin, int descriptor, uint64_t *room_bytes)
{
    bool ended = false;
    for (size_t done = WINDOW_BYTES; done == WINDOW_BYTES;) {
        char *window = remap_page(pin->page, WINDOW_BYTES + page_bytes(), 0);
        if (!window)
            break;
        done = write_window(descriptor, window, room_bytes);
        ended = done < WINDOW_BYTES && errno == EFAULT;
        munmap(window, WINDOW_BYTES);
        pin->page = window + WINDOW_BYTES;
    }
    file_pin_release(pin);
    return ended;
}

void file_pin_release(struct file_pin *pin)
{
    if (pin->page)
        munmap(pin->page, page_bytes());
    *pin = (struct file_pin){0};
}
