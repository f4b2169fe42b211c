/* Tells the user's files from other people's.
 *
 * Some mounts show the user's files under another id or with fixed permissions: NFS that squashes
 * root, SMB, FUSE, a container's volume. So before something is called another's, it is compared
 * with an empty folder that is made beside it, and removed again. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#include "util/files.h"

/* Whether the entry itself, not what it links to, is the user's and of this type, as S_IFREG. */
bool is_own(const char *path, mode_t type);

/* Whether an existing folder is safe to fill. It must be the user's or root's, and strangers must
 * be unable to replace its entries. If it is a link, that too must be the user's or root's, and no
 * link on the way may be one that a stranger left in a public folder such as /tmp.
 *
 * The folder's group and the owners of the folders above it count as colleagues, since that is how
 * projects share space. They can still add entries: look at those with is_own(), and create files
 * with O_EXCL. Both functions leave errno at EPERM for what exists and is refused. */
bool folder_is_trusted(const char *path);

/* Follows the links of a path, by the same rules, and gives one without any. What it names need not
 * exist. False at a link that is not to be trusted. */
bool path_follow_trusted(const char *path, struct path *plain);

/* Gets a file's first 4 KiB, which a NUL follows. */
typedef bool file_recognizer(struct cursor start);

/* Whether the name is free, or that of a file of the user's that is empty or recognized. */
bool file_is_replaceable(const char *path, file_recognizer *is_ours);
