#include "util/file_system.h"

#include <dirent.h>
#include <errno.h>
#include <stdint.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "util/files.h"

/* Copy-on-write file systems are not safe to map: a store can fail although blocks were reserved.
 * Lustre, GPFS and CephFS keep their nodes' caches coherent, and so need no sync. Nor does any
 * local one, and on ZFS each would commit the whole pool. */
static const struct {
    uint32_t magic;
    struct file_system traits;
} known[] = {
    {0xef53, {.is_safe_to_map = true}},                        /* ext4 */
    {0x58465342, {.is_safe_to_map = true}},                    /* XFS */
    {0x01021994, {.is_safe_to_map = true, .is_memory = true}}, /* tmpfs */
    {0x858458f6, {.is_memory = true}},                         /* ramfs */
    {0x794c7630, {.is_safe_to_map = true}},                    /* overlayfs */
    {0x6969, {.needs_sync = true}},                            /* NFS */
    {0xff534d42, {.needs_sync = true}},                        /* CIFS */
    {0xfe534d42, {.needs_sync = true}},                        /* SMB 2 */
    {0x19830326, {.needs_sync = true}},                        /* BeeGFS */
    {0x01021997, {.needs_sync = true}},                        /* 9P */
    {0x65735546, {.needs_sync = true}},                        /* FUSE */
};

struct file_system file_system_of(const char *folder)
{
    struct statfs status = {0};
    statfs(folder, &status);
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].magic == (uint32_t)status.f_type)
            return known[i].traits;
    return (struct file_system){0};
}

bool sync_is_unsupported(int cause)
{
    return cause == EINVAL || cause == ENOSYS || cause == EOPNOTSUPP;
}

int file_sync(int descriptor)
{
    return TEMP_FAILURE_RETRY(fdatasync(descriptor)) == 0 || sync_is_unsupported(errno) ? 0 : -1;
}

void folder_refresh(const char *folder)
{
    folder_close(&(DIR *){opendir(folder)});
}
