/* Takes the place of otf2.c in a build without the library. */

#include "output/export/export.h"

const struct format otf2_format = {
    "otf2",
    "A folder for readers of OTF2",
    .is_folder = true,
    .is_timeline = true,
    .unavailable = "this mpiprof was built without OTF2 3; install libotf2-trace-dev (Debian, "
                   "Ubuntu) or otf2-devel (Red Hat), and configure it again",
};
