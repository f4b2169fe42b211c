/* A tail whose writer is killed at any byte still has a whole copy. */

#include "trace/tail.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "support/testing.h"
#include "trace/block.h"

/* The copy with this serial is `size` bytes of that value, and says that the stream is as long. */
static void expect_copy(const char *path, uint64_t serial, size_t size)
{
    struct buffer blocks = {0};
    uint64_t stream_bytes = 0;
    assert_int_equal(tail_read(path, &blocks, &stream_bytes), serial ? TAIL_READ : TAIL_ABSENT);
    assert_int_equal(stream_bytes, serial);
    assert_int_equal(blocks.size, size);
    for (size_t i = 0; i < size; i++)
        assert_int_equal(blocks.data[i], serial);
    buffer_free(&blocks);
}

TEST(a_write_that_is_cut_leaves_the_copy_before_it)
{
    enum {
        MAX_BYTES = 60
    };
    const struct path folder = scratch_create();
    const struct path path = path_format("%s/tail", folder.text);
    const struct path torn = path_format("%s/torn", folder.text);
    const int descriptor = open(path.text, O_WRONLY | O_CREAT, 0600);
    struct tail_header header = {0};
    uint64_t random = 3;
    size_t last_size = 0;
    for (uint8_t serial = 1; serial < 60; serial++) {
        uint8_t bytes[MAX_BYTES];
        const size_t size = 1 + random_below(&random, MAX_BYTES);
        struct buffer before = {0};
        file_read(path.text, &before);
        memset(bytes, serial, size);
        assert_int_equal(tail_write(descriptor, &header, &(struct buffer){bytes, size}, serial), 0);
        expect_copy(path.text, serial, size);

        /* On a network file system the header may also arrive first. */
        const struct tail_copy copy = header.copies[serial % 2];
        assert_in_range(copy.offset + size, 0, sizeof header + 3 * (size_t)MAX_BYTES);
        write_file(torn.text, before.data, before.size);
        const int other = open(torn.text, O_WRONLY);
        for (size_t written = 0; written < size; written++) {
            write_fully_at(other, bytes, written, copy.offset);
            if (serial > 1 && written == size / 2)
                write_fully_at(other, &header, sizeof header, 0);
            expect_copy(torn.text, serial - 1U, last_size);
        }
        close(other);
        buffer_free(&before);
        last_size = size;
    }
    close(descriptor);
    scratch_remove(folder.text);
}

TEST(bare_blocks_are_a_tail_and_anything_else_is_damage)
{
    const struct path folder = scratch_create();
    const struct path path = path_format("%s/tail", folder.text);
    struct packer packer = {0};
    struct buffer blocks = {0};
    struct buffer read = {0};
    assert_int_equal(tail_read(path.text, &read, &(uint64_t){0}), TAIL_ABSENT);
    for (int i = 0; i < 2; i++)
        assert_true(
            block_pack(&packer, (struct block){BLOCK_RECORDS}, &(struct buffer){0}, 1, &blocks));
    write_file(path.text, blocks.data, blocks.size);
    assert_int_equal(tail_read(path.text, &read, &(uint64_t){0}), TAIL_READ);
    assert_int_equal(read.size, blocks.size);
    blocks.data[0] ^= 4;
    write_file(path.text, blocks.data, blocks.size);
    assert_int_equal(tail_read(path.text, &read, &(uint64_t){0}), TAIL_DAMAGED);
    assert_int_equal(read.size, blocks.size);
    buffer_free(&blocks);
    buffer_free(&read);
    packer_free(&packer);
    scratch_remove(folder.text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_write_that_is_cut_leaves_the_copy_before_it),
        cmocka_unit_test(bare_blocks_are_a_tail_and_anything_else_is_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
