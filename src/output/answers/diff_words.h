/* The words and figures in which a comparison gives its verdicts. */
#pragma once

#include "output/answers/prose.h"
#include "query/diff.h"

/* NULL for none. */
const char *verdict_name(enum verdict verdict);
const char *refusal_name(enum refusal refusal);
const char *part_kind_name(enum part_kind kind);

/* The name after the change, or else that before it. */
const char *threshold_part_name(const struct threshold *threshold);

/* "Run time", "Time in region solve" */
const char *threshold_title(const struct threshold *threshold, struct prose *prose);

/* "1.20 s", "1,024", "2.0 MiB" */
const char *amount_words(double amount, enum unit unit, struct pool *pool);

/* "+20.5%". What would round to nothing is given as an amount. */
const char *growth_words(const struct judgement *judgement, struct pool *pool);

/* Why the gate will not judge, as a clause. */
const char *refusal_words(const struct diff *diff, const struct judgement *judgement,
                          struct prose *prose);

/* Says what each threshold that does not pass has found, and then what the gate makes of it. */
void write_verdicts(const struct diff *diff, struct prose *prose);
