/*
 * Stops work that takes too long, without ending the caller's statement.
 *
 * A timer of our own cancels the work, so the caller's statement_timeout runs
 * on untouched.  That cancel is turned into an ordinary error, which a guard
 * catches; any other cancel passes through as it is.
 */
#include "prove/deadline.h"

#include "miscadmin.h"
#include "utils/timeout.h"
#include "utils/timestamp.h"

/* A function can catch a cancel, so it is repeated. */
#define REPEAT_MS 100

static TimeoutId timer = MAX_TIMEOUTS; /* until it is registered */
static volatile sig_atomic_t expired = false;

/* Runs in a signal handler.  A cancel that is pending already is not ours to claim. */
static void
cancel_work(void)
{
	if (QueryCancelPending)
		return;
	expired = true;
	QueryCancelPending = true;
	InterruptPending = true;
}

/* Withdraws a cancel of ours that the work ended too soon to see. */
static void
stop_timer(void)
{
	disable_timeout(timer, false);
	if (expired && !get_timeout_indicator(STATEMENT_TIMEOUT, false))
		QueryCancelPending = false;
}

/* For use under a guard.  If time runs out, sets "stopped" and raises an error. */
void
deadline_run(GuardedWork work, void *argument, int limit_ms, bool *stopped)
{
	MemoryContext context = CurrentMemoryContext;

	Assert(guard_depth > 0 && limit_ms > 0);
	if (timer == MAX_TIMEOUTS)
		timer = RegisterTimeout(USER_TIMEOUT, cancel_work);
	if (get_timeout_active(timer))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot prove an index while a statement is being replayed"));
	expired = false;
	PG_TRY();
	{
		enable_timeout_every(timer, TimestampTzPlusMilliseconds(GetCurrentTimestamp(), limit_ms),
							 REPEAT_MS);
		work(argument);
		stop_timer();
	}
	PG_CATCH();
	{
		stop_timer();
		MemoryContextSwitchTo(context);

		/* A statement timeout has the same SQLSTATE, so only the untranslated message tells. */
		if (!expired || text_compare(CopyErrorData()->message_id,
									 "canceling statement due to user request") != 0)
			PG_RE_THROW();
		FlushErrorState();
	}
	PG_END_TRY();
	*stopped = expired;
	if (expired)
		ereport(ERROR, errcode(ERRCODE_QUERY_CANCELED),
				errmsg("replay was stopped after %d ms", limit_ms));
}
