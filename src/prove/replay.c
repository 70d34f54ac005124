/*
 * Runs a recorded statement again, measures it, and undoes it.
 *
 * Each run is made as the role that ran the statement, under its settings, in a
 * subtransaction of its own that is rolled back.  All use one snapshot, so
 * every run meets the same rows.
 */
#include "prove/replay.h"

#include <math.h>

#include "access/xact.h"
#include "catalog/namespace.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "tcop/tcopprot.h"
#include "tcop/utility.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "base/scratch.h"
#include "hypothetical/replan.h"
#include "profile/pages.h"
#include "prove/deadline.h"

/* After one run to warm the caches, the best of this many counts. */
#define MEASURED_RUNS 3

/* Noise is small beside a run this long, and writers are waiting: one is enough. */
#define LONG_RUN_MS 500

/* A run may take so many times its statement's recorded mean, within these bounds. */
#define LIMIT_FACTOR 4
#define LEAST_LIMIT_MS 3000
#define MOST_LIMIT_MS 300000

typedef struct Run
{
	const Stage *stage;
	const Statement *statement;
	Oid role;
	int limit_ms;
	bool only_plans;
	bool digesting; /* which takes time and pages of its own */
	Measurement result;
} Run;

static bool
list_indexes(PlanState *node, void *argument)
{
	const Plan *plan = node->plan;
	List **indexes = argument;

	if (IsA(plan, IndexScan))
		*indexes = lappend_oid(*indexes, ((const IndexScan *) plan)->indexid);
	else if (IsA(plan, IndexOnlyScan))
		*indexes = lappend_oid(*indexes, ((const IndexOnlyScan *) plan)->indexid);
	else if (IsA(plan, BitmapIndexScan))
		*indexes = lappend_oid(*indexes, ((const BitmapIndexScan *) plan)->indexid);
	return planstate_tree_walker(node, list_indexes, argument);
}

static void
execute(Run *run, PlannedStmt *plan, ParamListInfo parameters, DestReceiver *receiver)
{
	QueryDesc *query = CreateQueryDesc(plan, run->statement->query, GetActiveSnapshot(),
									   InvalidSnapshot, receiver, parameters, NULL, 0);
	instr_time start;
	instr_time duration;

	INSTR_TIME_SET_CURRENT(start);
	ExecutorStart(query, 0);

	int64 pages = pages_touched(); /* parallel workers add theirs as they finish */

	executor_run_all(query);
	ExecutorFinish(query);
	run->result.pages += pages_touched() - pages;
	INSTR_TIME_SET_CURRENT(duration);
	INSTR_TIME_SUBTRACT(duration, start);
	run->result.ms += INSTR_TIME_GET_MILLISEC(duration);
	list_indexes(query->planstate, &run->result.indexes);
	digest_finish(receiver, query);
	ExecutorEnd(query);
	FreeQueryDesc(query);
}

/* A rollback does not undo nextval(), an advisory lock or a call to another system. */
static const char *
side_effect_of(List *queries)
{
	foreach_ptr (Query, query, queries)
	{
		if (query->commandType != CMD_SELECT || query->hasModifyingCTE)
			return "it writes, and writes is false";
		if (contain_volatile_functions((Node *) query))
			return "it calls a volatile function, and writes is false";
	}
	return NULL;
}

static void
run_once(void *argument)
{
	Run *run = argument;
	const Statement *statement = run->statement;

	guard_become_role_of(statement, run->role);
	guard_apply_settings(statement->example);
	XactReadOnly = !run->stage->writes; /* until the subtransaction ends */
	PushCopiedSnapshot(run->only_plans ? GetLatestSnapshot() : run->stage->snapshot);

	Analyzed analyzed = example_analyze(statement, statement->example);
	const Statement *rewritten = run->stage->rewritten;
	Query *original =
		run->digesting && rewritten != NULL && rewritten->statement_id == statement->statement_id
			? linitial(example_analyze(rewritten, rewritten->example).queries)
			: NULL;

	if (analyzed.nparameters > 0 && analyzed.parameters == NULL)
		run->result.refusal = "the values of its parameters were not kept";
	else if (!run->stage->writes)
		run->result.refusal = side_effect_of(analyzed.queries);
	foreach_node (Query, query, analyzed.queries)
	{
		if (run->result.refusal != NULL || query->commandType == CMD_UTILITY)
			continue; /* the latter is a rule's NOTIFY */

		DestReceiver *receiver =
			run->digesting ? digest_start(&run->result.digest, query, original, run->stage->locked)
						   : None_Receiver;
		PlannedStmt *plan =
			pg_plan_query(query, statement->query, CURSOR_OPT_PARALLEL_OK,
						  statement->example->generic ? NULL : analyzed.parameters, NULL);

		CommandCounterIncrement();
		UpdateActiveSnapshotCommandId();
		if (!run->stage->writes && !CommandIsReadOnly(plan))
			run->result.refusal = "it locks rows, and writes is false";
		else if (!run->only_plans)
			execute(run, plan, analyzed.parameters, receiver);
	}
	PopActiveSnapshot();
	run->result.measured = run->result.refusal == NULL;
}

static void
run_within_limit(void *argument)
{
	Run *run = argument;

	deadline_run(run_once, run, run->limit_ms, &run->result.stopped);
}

static Measurement
run_and_undo(Run run)
{
	if (run.result.refusal != NULL)
		return run.result;

	Scratch scratch = scratch_begin();
	const ErrorData *error = guard_try_and_undo(run_within_limit, &run);

	scratch_leave(scratch);
	if (run.result.stopped)
		run.result = (Measurement){.stopped = true};
	else if (error != NULL)
		run.result = (Measurement){.failure = pstrdup(error->message)};
	run.result.indexes = list_copy(run.result.indexes);
	scratch_end(scratch);
	return run.result;
}

/* A statement that was always cancelled gets only the time after which its client gave up. */
int
replay_limit_ms(const Record *record)
{
	const Statement *statement = record->statement;
	double mean = (double) statement->microseconds / 1000 / (double) Max(record->calls, 1);

	return (int) clamp(statement->cancelled < record->calls ? LIMIT_FACTOR * mean : mean,
					   LEAST_LIMIT_MS, MOST_LIMIT_MS);
}

static Run
run_of(const Stage *stage, const Record *record)
{
	Run run = {stage, record->statement, .limit_ms = replay_limit_ms(record)};

	run.role = guard_role_of(run.statement, &run.result.refusal);
	if (run.result.refusal == NULL && run.statement->example == NULL)
		run.result.refusal = "no example of it was kept";
	return run;
}

/* Would it be run?  To tell, it is only planned, so this can come before writers are locked out. */
bool
can_replay(const Stage *stage, const Record *record)
{
	Run run = run_of(stage, record);

	run.only_plans = true;
	return run_and_undo(run).refusal == NULL;
}

/*
 * Returns the best of a few runs, or why there is none.  An error of the statement is
 * part of the result, but the caller's own cancel or statement_timeout is raised.
 */
Measurement
replay(const Stage *stage, const Record *record)
{
	Run run = run_of(stage, record);
	Measurement best = {0};

	for (int n = 0; n <= MEASURED_RUNS; n++)
	{
		run.digesting = n == 0;

		Measurement last = run_and_undo(run);

		if (!last.measured)
			return last;
		if (n > 0)
			last.digest = best.digest;
		if (n > 1)
		{
			last.pages = Min(last.pages, best.pages);
			last.ms = fmin(last.ms, best.ms);
		}
		best = last;
		if (n > 0 && best.ms >= LONG_RUN_MS)
			break;
	}
	return best;
}

/*
 * Returns how the rows of two replays differ, or NULL.  The second was the last, and counts only
 * if one more run gives its rows again.
 */
const char *
replay_difference(const Stage *stage, const Record *record, const Measurement *before,
				  const Measurement *after)
{
	const char *difference = digest_difference(&before->digest, &after->digest);

	if (difference == NULL)
		return NULL;

	Run run = run_of(stage, record);

	run.digesting = true;

	Digest again = run_and_undo(run).digest;

	return digest_difference(&after->digest, &again) == NULL ? difference : NULL;
}

typedef struct Naming
{
	const Statement *statement;
	Oid role;
	List *tables;
} Naming;

static void
add_named_tables(void *argument)
{
	Naming *naming = argument;
	List *relations;
	List *others;
	bool row_security;

	guard_limit_lock_waits();
	guard_become_role_of(naming->statement, naming->role);
	guard_apply_settings(naming->statement->example);
	extract_query_dependencies(
		(Node *) example_analyze(naming->statement, naming->statement->example).queries, &relations,
		&others, &row_security);
	foreach_oid (oid, relations)
		naming->tables = lappend_oid(naming->tables, whole_of(oid));
}

/*
 * Returns the tables that a statement reads, each partition as its root.  Its record has only the
 * scans that wasted rows, so the others come from its text, where that can be analyzed.  A scan
 * names the first of a family of tenants, and only the text says which of them a replay reads.
 */
List *
replay_tables(const Statement *statement)
{
	const char *refusal = NULL;
	Naming naming = {statement, guard_role_of(statement, &refusal)};
	Scratch scratch = scratch_begin();

	if (refusal == NULL && statement->example != NULL)
		guard_try_and_undo(add_named_tables, &naming);
	scratch_leave(scratch);

	List *tables = list_copy(naming.tables);
	bool analyzed = tables != NIL;

	scratch_end(scratch);
	for (const TableScan *scan = statement->scans; scan < statement->scans + statement->nscans;
		 scan++)
		if (!analyzed || !is_tenant_schema(scan->schema))
			tables = lappend_oid(
				tables, get_relname_relid(scan->table, get_namespace_oid(scan->schema, true)));
	return tables;
}
