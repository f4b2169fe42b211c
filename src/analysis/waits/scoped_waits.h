/* Lets only the waiting within a scope count as a loss, so that blame explains that alone. */
#pragma once

#include "analysis/profile/scope.h"
#include "analysis/waits/location.h"

/* Rewrites a spool of struct wait_span. The other waits stay, since blame passes through them. */
void waits_narrow(const struct analysis *analysis, const struct scope *scope, struct spool *waits);
