/* Runs work that reads the catalog so that it neither fails nor holds up the user's statement. */
#include "observe/guarded.h"

#include "access/xact.h"
#include "miscadmin.h"

typedef struct GuardedCall
{
	GuardedWork work;
	void *argument;
} GuardedCall;

/* It takes a subtransaction. */
bool
can_observe_guarded(void)
{
	return IsTransactionState() && !IsInParallelMode();
}

/* The server's caches take locks of their own, as on the table whose row type a column has. */
static void
run_without_waiting(void *argument)
{
	const GuardedCall *call = argument;

	guard_forgo_lock_waits();
	call->work(call->argument);
	CHECK_FOR_INTERRUPTS(); /* a lock timeout that is still pending must not reach the user */
}

/* An error is only logged.  The subject is what the work records. */
void
observe_guarded(GuardedWork work, void *argument, const char *subject)
{
	const ErrorData *error = guard_try(run_without_waiting, &(GuardedCall){work, argument});

	if (error != NULL)
		ereport(DEBUG1, errmsg("pg_idxadvise could not record %s: %s", subject, error->message));
}
