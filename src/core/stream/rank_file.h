/* Creates the files that a rank keeps beside its stream. */
#pragma once

/* Returns the descriptor of a new file. A link of that name is removed, and so is what an earlier
 * run left, which starts with `magic`. Anything else stays, and this fails with EEXIST. */
int rank_file_create(const char *path, const char *magic);
