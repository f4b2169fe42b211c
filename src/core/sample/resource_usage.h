/* What the kernel has counted for the process since the run began. */
#pragma once

#include "trace/schema.h"

void resource_usage_start(void);

struct usage_record resource_usage_read(void);
