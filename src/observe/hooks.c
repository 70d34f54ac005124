/*
 * Watches statements.
 *
 * The user's statement comes first: nothing here changes its plan, holds it up
 * behind a lock or lets an error of ours reach it.  A statement whose plan
 * cannot waste gets state only if its execution is to be measured.
 */
#include "observe/hooks.h"

#include "access/parallel.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "miscadmin.h"
#include "parser/analyze.h"
#include "storage/ipc.h"
#include "tcop/pquery.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "config/settings.h"
#include "guard/guard.h"
#include "observe/execution.h"
#include "observe/recorder.h"
#include "observe/sampling.h"
#include "observe/scratchpad.h"
#include "observe/table_records.h"
#include "observe/tables.h"
#include "observe/variables.h"
#include "profile/pages.h"
#include "store/saver.h"
#include "store/segment.h"

/* Local counts go to the store after this many statements, or this long. */
#define FLUSH_STATEMENTS 1000
#define FLUSH_MICROSECONDS USECS_PER_SEC

#define ATTACH_RETRY_MICROSECONDS USECS_PER_MINUTE

const char *hooks_loaded_by;

static post_parse_analyze_hook_type next_analyze;
static ExecutorStart_hook_type next_start;
static ExecutorRun_hook_type next_run;
static ExecutorFinish_hook_type next_finish;
static ExecutorEnd_hook_type next_end;

static dlist_head observations = DLIST_STATIC_INIT(observations);
static bool observing = false;
static int statements_seen = 0;
static int statements_checked = 0; /* those seen with min_rows = 0 */
static TimestampTz flush_due = 0;

static void
flush_counts(void)
{
	store_count_statements(statements_seen, statements_checked);
	statements_seen = statements_checked = 0;
	flush_due = GetCurrentStatementStartTimestamp() + FLUSH_MICROSECONDS;
	tables_flush();
	tallies_flush();
}

/* Makes all that this connection has seen visible.  The store is attached. */
void
hooks_flush(void)
{
	recorder_catch_up();
	flush_counts();
}

static void
flush_at_exit(int code, Datum unused)
{
	flush_counts();
	if (!recorder_behind)
		return;
	AbortOutOfAnyTransaction();
	StartTransactionCommand();
	XactIsoLevel = XACT_READ_COMMITTED; /* a deferrable snapshot would wait */
	PushActiveSnapshot(GetTransactionSnapshot());
	recorder_catch_up();
	PopActiveSnapshot();
	CommitTransactionCommand();
}

static bool
start_observing(void)
{
	static TimestampTz retry_at = 0;

	if (IsParallelWorker() || !OidIsValid(MyDatabaseId) || proc_exit_inprogress ||
		GetCurrentStatementStartTimestamp() < retry_at)
		return false;

	const ErrorData *failure = segment_attach();

	if (failure != NULL)
	{
		ereport(LOG, errmsg("pg_idxadvise is not watching this connection: %s", failure->message));
		retry_at = GetCurrentStatementStartTimestamp() + ATTACH_RETRY_MICROSECONDS;
		return false;
	}
	saver_start();

	/* A worker's SQL can run inside PG_ENSURE_ERROR_CLEANUP, which a later callback would break. */
	if (MyBackendType != B_BG_WORKER)
		before_shmem_exit(flush_at_exit, 0);
	observing = true;
	return true;
}

static void
forget_observation(void *observation)
{
	dlist_delete(&((Observation *) observation)->link);
}

/* A client's own statement runs in a portal that has its text; SPI names its cursors itself. */
static bool
is_nested(const QueryDesc *query)
{
	return ActivePortal == NULL || ActivePortal->sourceText != query->sourceText ||
		   ActivePortal->name[0] == '<';
}

/* Only for a cursor that was declared does the planner favour the first rows. */
static bool
is_cursor(const QueryDesc *query)
{
	return ActivePortal != NULL && ActivePortal->cursorOptions & CURSOR_OPT_FAST_PLAN &&
		   ActivePortal->sourceText == query->sourceText;
}

static inline bool
writes(const QueryDesc *query)
{
	return query->operation != CMD_SELECT || query->plannedstmt->hasModifyingCTE;
}

static inline Observation *
observe_plan(QueryDesc *query, Tally *tally, int measured_calls)
{
	Observation *observation = scratchpad_alloc(query->estate, sizeof(Observation));

	observation->query = query;
	observation->estate = query->estate;
	observation->tally = tally;
	observation->measure = measured_calls > 0 ? tally->measure : 0;
	observation->measured_calls = measured_calls;
	observation->forget = (MemoryContextCallback){.func = forget_observation, .arg = observation};
	MemoryContextRegisterResetCallback(query->estate->es_query_cxt, &observation->forget);
	dlist_push_head(&observations, &observation->link);
	return observation;
}

/* Most connections have only one, so the first is kept for all their statements. */
static inline const char *
lasting_search_path(const EState *estate)
{
	static const char *first = NULL;

	if (first == NULL)
		first = MemoryContextStrdup(TopMemoryContext, namespace_search_path);
	if (strcmp(first, namespace_search_path) == 0)
		return first;
	return MemoryContextStrdup(estate->es_query_cxt, namespace_search_path);
}

static inline void
observe_scans(Observation *observation, Probe *scans)
{
	observation->scans = scans;
	observation->role = GetUserId();
	observation->search_path = lasting_search_path(observation->estate);
	observation->nested = is_nested(observation->query);
	observation->cursor = is_cursor(observation->query);
}

/* By EState: a failed statement's QueryDesc is freed first, and its address can be used again. */
static Observation *
observation_of(const QueryDesc *query)
{
	dlist_iter position;

	dlist_foreach (position, &observations)
	{
		Observation *observation = dlist_container(Observation, link, position.cur);

		if (observation->estate == query->estate)
			return observation;
	}
	return NULL;
}

/* A procedural language, or an SQL function, resolves its variables through a parser hook. */
static void
on_analyze(ParseState *state, Query *query, HookJumbleState *jumble)
{
	if (next_analyze != NULL)
		next_analyze(state, query, jumble);
	if (state->p_post_columnref_hook != NULL && setting_enabled)
		variables_note(state, query);
}

static void
on_start(QueryDesc *query, int flags)
{
	(next_start ? next_start : standard_ExecutorStart)(query, flags);
	if (!setting_enabled || guard_depth > 0 || flags & EXEC_FLAG_EXPLAIN_ONLY ||
		(!observing && !start_observing()))
		return;
	if (recorder_behind)
		recorder_catch_up();
	statements_seen++;
	statements_checked += setting_min_rows == 0;
	if (query->estate->es_auxmodifytables != NIL)
		tables_watch_writes(query);

	Probed plan = probe_plan(query->planstate, is_cursor(query));

	if ((plan.signature == 0 && !writes(query)) || query->plannedstmt->relationOids == NIL)
		return;

	Tally *tally = tally_of(query, plan.signature);
	int measured_calls = tally_weight(tally, plan.scans != NULL);

	if (plan.scans != NULL)
		observe_scans(observe_plan(query, tally, measured_calls), plan.scans);
	else if (measured_calls > 0)
		observe_plan(query, tally, measured_calls);
}

/* Returns whether the execution was recorded as wasteful. */
static inline bool
record_waste(Observation *observation, ExecutionEnd end)
{
	probes_settle(observation->scans);

	MemoryContext callers = MemoryContextSwitchTo(observation->estate->es_query_cxt);
	Execution *execution = execution_collect(observation, end);

	if (execution != NULL)
		recorder_take(execution);
	MemoryContextSwitchTo(callers);
	return execution != NULL && !execution->sampled && !execution->at_risk && execution->nscans > 0;
}

static inline void
collect(Observation *observation, ExecutionEnd end)
{
	if (observation->collected)
		return;
	observation->collected = true;

	bool wasteful = observation->scans != NULL && record_waste(observation, end);

	if (observation->measure != 0)
		tally_add(observation, wasteful);
}

typedef struct Stopwatch
{
	instr_time time;
	int64 pages;
	int64 charged;
} Stopwatch;

/* A page is charged to the innermost watched statement: a cascade's are not its DELETE's. */
static int64 pages_charged = 0;

static inline Stopwatch
start_stopwatch(void)
{
	Stopwatch started = {.pages = pages_touched(), .charged = pages_charged};

	INSTR_TIME_SET_CURRENT(started.time);
	return started;
}

static inline void
stop_stopwatch(Observation *observation, const Stopwatch *started)
{
	Stopwatch now = start_stopwatch();
	int64 pages = now.pages - started->pages;

	INSTR_TIME_ACCUM_DIFF(observation->time, now.time, started->time);
	observation->all_pages += pages;
	pages -= now.charged - started->charged;
	observation->pages += pages;
	if (observation->scans != NULL)
		pages_charged += pages;
}

/* A cancelled statement never reaches ExecutorEnd, and is often the worst. */
static void
on_error(Observation *observation, const Stopwatch *started)
{
	if (geterrcode() != ERRCODE_QUERY_CANCELED)
		return;
	stop_stopwatch(observation, started);
	collect(observation, END_CANCELLED);
}

/* Runs a call of the executor, and adds its time and pages to the observation. */
#define OBSERVED(observation, call)                                                                \
	do                                                                                             \
	{                                                                                              \
		Stopwatch started = start_stopwatch();                                                     \
		PG_TRY();                                                                                  \
		{                                                                                          \
			call;                                                                                  \
		}                                                                                          \
		PG_CATCH();                                                                                \
		{                                                                                          \
			on_error(observation, &started);                                                       \
			PG_RE_THROW();                                                                         \
		}                                                                                          \
		PG_END_TRY();                                                                              \
		stop_stopwatch(observation, &started);                                                     \
	} while (0)

/* Dead rows, bloat or an OFFSET can make a plan costly that has no way to waste rows. */
static pg_noinline void
observe_late(QueryDesc *query, Observation *observation, int64 pages)
{
	if (!observing || !setting_enabled || guard_depth > 0 || query->operation != CMD_SELECT ||
		query->dest->mydest == DestSQLFunction || is_cursor(query) ||
		query->plannedstmt->relationOids == NIL)
		return;

	Probe *scans = probes_attach_late(query->planstate, pages);

	if (scans == NULL)
		return;
	if (observation == NULL)
		observation = observe_plan(query, tally_of_text(query), 0);
	observation->pages = pages;
	observe_scans(observation, scans);
}

static void
on_run(EXECUTOR_RUN_PARAMETERS)
{
	ExecutorRun_hook_type run = next_run ? next_run : standard_ExecutorRun;
	Observation *observation = observation_of(query);

	if (observation == NULL)
	{
		int64 pages = pages_charged - pages_touched();

		run(EXECUTOR_RUN_ARGUMENTS);
		pages += pages_touched() - pages_charged;
		if (unlikely(pages >= COSTLY_PAGES))
			observe_late(query, NULL, pages);
		return;
	}
	if (query->dest->mydest == DestSQLFunction)
		observation->function_call = error_context_stack;
	OBSERVED(observation, run(EXECUTOR_RUN_ARGUMENTS));
	if (observation->scans == NULL && observation->pages >= COSTLY_PAGES)
		observe_late(query, observation, observation->pages);
	if (observation->cursor && ScanDirectionIsForward(direction))
	{
		observation->rows_fetched += (int64) query->estate->es_processed;
		observation->unfinished = count > 0 && query->estate->es_processed == count;
	}
}

static void
on_finish(QueryDesc *query)
{
	ExecutorFinish_hook_type finish = next_finish ? next_finish : standard_ExecutorFinish;
	Observation *observation = writes(query) ? observation_of(query) : NULL;

	if (observation == NULL)
		finish(query);
	else
	{
		OBSERVED(observation, finish(query));
		observation->rows_written = tables_rows_written(query);
	}
}

/* If a statement loads the library, this is called for it though on_start was not. */
static void
on_end(QueryDesc *query)
{
	Observation *observation = observation_of(query);

	if (observation != NULL)
		collect(observation, END_FINISHED);
	if (observing && setting_enabled && guard_depth == 0)
	{
		MemoryContext callers = MemoryContextSwitchTo(query->estate->es_query_cxt);

		if (writes(query))
			tables_count_writes(query);
		if (setting_min_rows == 0)
			tables_note_all(query->plannedstmt);
		if (statements_seen >= FLUSH_STATEMENTS || GetCurrentStatementStartTimestamp() >= flush_due)
		{
			flush_counts();
			saver_start(); /* the last try may have failed */
		}
		MemoryContextSwitchTo(callers);
	}
	(next_end ? next_end : standard_ExecutorEnd)(query);
}

void
hooks_install(void)
{
	if (process_shared_preload_libraries_in_progress)
		hooks_loaded_by = "shared_preload_libraries";
	else if (MessageContext == NULL) /* the connection has yet to read a command */
		hooks_loaded_by = "session_preload_libraries";
	else
		hooks_loaded_by = "this connection";

	next_analyze = post_parse_analyze_hook;
	post_parse_analyze_hook = on_analyze;
	next_start = ExecutorStart_hook;
	ExecutorStart_hook = on_start;
	next_run = ExecutorRun_hook;
	ExecutorRun_hook = on_run;
	next_finish = ExecutorFinish_hook;
	ExecutorFinish_hook = on_finish;
	next_end = ExecutorEnd_hook;
	ExecutorEnd_hook = on_end;
}
