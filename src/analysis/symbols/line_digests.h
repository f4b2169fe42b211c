/* The MD5 digests that a DWARF 5 line table may have for its files. libdw does not give them. */
#pragma once

#include <elfutils/libdw.h>

#include "util/md5.h"

/* Visits each of the unit's files that has one, by the name that libdw gives it. */
void line_digests_each(Dwarf *dwarf, Dwarf_Die *unit,
                       void (*visit)(void *context, const char *file, struct md5 digest),
                       void *context);
