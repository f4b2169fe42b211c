/* The list of formats. The command's help and its checks come from it. */

#include "output/export/export.h"

extern const struct format otf2_format, perfetto_format, folded_format;

const struct format *export_format(size_t index)
{
    static const struct format *const formats[] = {&otf2_format, &perfetto_format, &folded_format};
    return index < COUNT_OF(formats) ? formats[index] : NULL;
}
