#include "support/testing.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void check_contains(const char *text, const char *part, const char *file, int line)
{
    if (!text || !strstr(text, part))
        fail_msg("%s:%d: \"%s\" lacks \"%s\"", file, line, text ? text : "(null)", part);
}

/* SplitMix64. */
uint64_t random_word(uint64_t *state)
{
    uint64_t word = *state += UINT64_C(0x9e3779b97f4a7c15);
    word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
    return word ^ word >> 31;
}

uint64_t random_below(uint64_t *state, uint64_t limit)
{
    return random_word(state) % limit;
}

double random_between(uint64_t *state, double low, double high)
{
    return low + (high - low) * (double)(random_word(state) >> 11) * 0x1p-53;
}

struct path scratch_create(void)
{
    const char *parent = getenv("TMPDIR");
    struct path path = path_format("%s/mpiprof-test-XXXXXX", parent && *parent ? parent : "/tmp");
    assert_non_null(mkdtemp(path.text));
    return path;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

void scratch_remove(const char *folder)
{
    assert_int_equal(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

void write_file(const char *path, const void *data, size_t size)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    assert_true(descriptor >= 0);
    assert_int_equal(write_fully(descriptor, data, size), 0);
    assert_int_equal(ftruncate(descriptor, (off_t)size), 0);
    close(descriptor);
}
