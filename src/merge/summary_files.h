/* summary.json and summary.txt in a run's folder. */
#pragma once

#include "analysis/summary/run_summary.h"
#include "trace/run.h"

void summary_store(const struct run *run, const struct run_summary *summary, struct error *error);
