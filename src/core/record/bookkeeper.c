#include "core/record/bookkeeper.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct ledger ledger;
static struct ledger *open_audit;
static uint64_t audits;

void bookkeeper_start(void)
{
    ledger_init(&ledger);
}

void bookkeeper_add_chunk(struct vigil *vigil, const struct chunk *chunk)
{
    HOLD(&lock);
    vigil->progress += ledger_add_chunk(&ledger, chunk);
    if (open_audit && vigil->audit != audits)
        ledger_add_chunk(open_audit, chunk);
}

void audit_begin(struct ledger *audit)
{
    HOLD(&lock);
    ledger_init(audit);
    ledger_copy(audit, &ledger);
    open_audit = audit;
    audits++;
}

uint64_t audit_add(struct vigil *vigil, const struct chunk *chunk)
{
    HOLD(&lock);
    vigil->audit = audits;
    return vigil->progress + ledger_add_chunk(open_audit, chunk);
}

void audit_end(void)
{
    HOLD(&lock);
    open_audit = NULL;
}
