/*
 * Runs work in a subtransaction, as another role, and with a limit on lock waits.
 *
 * Parsing and planning run user-defined functions.  So a statement's text is
 * only ever given to the server as the role that ran it, and only for a caller
 * who could become that role.  Which code may then run is for trust.c to say.
 */
#include "guard/guard.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/resowner.h"
#include "utils/syscache.h"

#include "guard/trust.h"

/* Long enough for ordinary DDL to pass, short enough not to hang a report. */
#define LOCK_WAIT_MS 1000

int guard_depth = 0;

/* Whether guarded work has waited for a lock in vain since guard_reset_lock_waits. */
static bool waited_in_vain = false;

/*
 * A cancel, a timeout or a conflict with recovery is meant for the caller's
 * statement.  A user's function can raise the same codes, but not from there.
 */
static bool
is_interrupt(const ErrorData *error)
{
	return error->sqlerrcode != ERRCODE_LOCK_NOT_AVAILABLE && error->funcname != NULL &&
		   (strcmp(error->funcname, "ProcessInterrupts") == 0 ||
			strcmp(error->funcname, RECOVERY_CONFLICT_FUNCTION) == 0);
}

/*
 * Follows PL/pgSQL's exception block.  Raising an error also zeroes the count of
 * held interrupts, which our caller may be relying on, so that is restored too.
 */
static ErrorData *
run_guarded(GuardedWork work, void *argument, bool keep)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	uint32 holdoff = InterruptHoldoffCount;
	Trust trust = current_trust;
	ErrorData *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);
	guard_depth++;
	PG_TRY();
	{
		work(argument);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
	}
	PG_END_TRY();
	guard_depth--;
	current_trust = trust;
	if (keep && error == NULL)
		ReleaseCurrentSubTransaction();
	else
		RollbackAndReleaseCurrentSubTransaction();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;
	InterruptHoldoffCount = holdoff;

	waited_in_vain |= error != NULL && error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE;
	if (error != NULL && is_interrupt(error))
		ReThrowError(error);
	return error;
}

/* Returns the work's error, or NULL.  A cancel is raised again. */
ErrorData *
guard_try(GuardedWork work, void *argument)
{
	return run_guarded(work, argument, true);
}

/* The same, and gives up the work's changes, locks, role and settings even if it succeeds. */
ErrorData *
guard_try_and_undo(GuardedWork work, void *argument)
{
	return run_guarded(work, argument, false);
}

/* The server's message with its hint, for the detail of a verdict. */
char *
guard_error_text(const ErrorData *error)
{
	return error->hint ? psprintf("%s. %s", error->message, error->hint) : pstrdup(error->message);
}

/* Each SQL function calls this first, so that it may wait once for a lock. */
void
guard_reset_lock_waits(void)
{
	waited_in_vain = false;
}

/* A lock_timeout that autovacuum yields within: it does so only after deadlock_timeout. */
const char *
guard_autovacuum_wait(void)
{
	return psprintf("%dms", Min(DeadlockTimeout, INT_MAX - LOCK_WAIT_MS) + LOCK_WAIT_MS);
}

/* The role as which the statement's text may be used; or InvalidOid, and why not. */
Oid
guard_role_of(const Statement *statement, const char **refusal)
{
	Oid role = get_role_oid(statement->role, true);

	if (!OidIsValid(role))
		*refusal = psprintf("role \"%s\" does not exist", statement->role);
	else if (statement->inert)
		*refusal = psprintf("its importer could not act as role \"%s\"", statement->role);
	else if (!member_can_set_role(GetUserId(), role))
		*refusal = psprintf("you cannot act as role \"%s\"", statement->role);
	else
		return role;
	return InvalidOid;
}

/* The restrictions keep a function from changing the role back, or the session's state. */
static void
switch_role(Oid role)
{
	Oid caller;
	int restrictions;

	GetUserIdAndSecContext(&caller, &restrictions);
	SetUserIdAndSecContext(role, restrictions | SECURITY_LOCAL_USERID_CHANGE |
									 SECURITY_RESTRICTED_OPERATION);
	guard_set("client_min_messages", "error");
}

/*
 * For work that folds the expressions of a user's index.  CREATE INDEX would run
 * their functions as the table's owner, and so does this for a caller who could
 * become that role.  Errors pass through; aborting restores the role and settings.
 */
void
guard_as_builder(Oid table, GuardedWork work, void *argument)
{
	Oid owner = GetSysCacheOid1(RELOID, Anum_pg_class_relowner, ObjectIdGetDatum(table));
	Oid caller;
	int restrictions;

	GetUserIdAndSecContext(&caller, &restrictions);

	int level = NewGUCNestLevel();

	switch_role(member_can_set_role(caller, owner) ? owner : caller);
	work(argument);
	AtEOXact_GUC(false, level);
	SetUserIdAndSecContext(caller, restrictions);
}

/* The functions below hold until guard_try_and_undo ends. */

/* Only the role's own code may then run, and a superuser's. */
void
guard_become(Oid role)
{
	switch_role(role);
	trust_only(role, (Strings){0});
}

/* For the role that guard_role_of gave.  What the statement was seen to run may run too. */
void
guard_become_role_of(const Statement *statement, Oid role)
{
	switch_role(role);
	trust_only(role, statement->code_run);
}

/* The shortest timeout: zero would wait for ever. */
void
guard_forgo_lock_waits(void)
{
	guard_set("lock_timeout", "1ms");
}

/* A call waits only once: the next piece of work is likely to meet the same transaction. */
void
guard_limit_lock_waits(void)
{
	if (waited_in_vain)
		guard_forgo_lock_waits();
	else if (LockTimeout == 0)
		guard_set("lock_timeout", psprintf("%d", LOCK_WAIT_MS));
}

/* For work that opens a user's tables, and prints or parses their expressions. */
void
guard_begin_describing(void)
{
	guard_limit_lock_waits();
	guard_fix_deparsing();
}

/* The same as a table's owner, for work that runs the code of an index on that table. */
void
guard_become_owner(Oid owner)
{
	guard_become(owner);
	guard_begin_describing();
}
