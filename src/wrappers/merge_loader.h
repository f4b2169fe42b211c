/* Gets the merge module for a run that is ending, or leaves the merge to the user. */
#pragma once

#include "merge/module.h"

/* How long the merge may take, of the time that the scheduler leaves the job. Zero for no merge. */
int64_t merge_budget_ns(int64_t timeout_ns, int64_t left_ns) OFFERED(merge_budget_ns);

const struct merge_module *merge_module_open(struct error *error) OFFERED(merge_module_open);

/* Names the command that makes the summary. The reason may be empty. */
void merge_leave_to_user(const char *shown_folder, const char *reason) OFFERED(merge_leave_to_user);
