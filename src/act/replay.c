/*
 * Each run is made as the role that ran the statement, under its settings, in a
 * subtransaction of its own that is rolled back.  So every run meets the same rows.
 */
#include "act/replay.h"

#include <math.h>

#include "access/xact.h"
#include "executor/instrument.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "tcop/tcopprot.h"
#include "tcop/utility.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "advise/replan.h"
#include "catalog/guard.h"
#include "observe/probes.h"

/* After one run to warm the caches, the best of this many counts. */
#define MEASURED_RUNS 3

/* Noise is small beside a run this long, and writers are waiting: one is enough. */
#define LONG_RUN_MS 500

typedef struct Run
{
	const Statement *statement;
	Oid role;
	bool writes;
	const List *indexes;
	Measurement result;
} Run;

static bool
scans_one_of(PlanState *node, void *indexes)
{
	const Plan *plan = node->plan;
	Oid index = InvalidOid;

	if (IsA(plan, IndexScan))
		index = ((const IndexScan *) plan)->indexid;
	else if (IsA(plan, IndexOnlyScan))
		index = ((const IndexOnlyScan *) plan)->indexid;
	else if (IsA(plan, BitmapIndexScan))
		index = ((const BitmapIndexScan *) plan)->indexid;
	return list_member_oid(indexes, index) || planstate_tree_walker(node, scans_one_of, indexes);
}

static void
execute(Run *run, PlannedStmt *plan, ParamListInfo parameters)
{
	QueryDesc *query = CreateQueryDesc(plan, run->statement->query, GetActiveSnapshot(),
									   InvalidSnapshot, None_Receiver, parameters, NULL, 0);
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
	run->result.index_used |= scans_one_of(query->planstate, unconstify(List *, run->indexes));
	ExecutorEnd(query);
	FreeQueryDesc(query);
}

/* A rollback does not undo nextval(), an advisory lock or a call to another system. */
static const char *
side_effect_of(List *queries)
{
	ListCell *cell;

	foreach (cell, queries)
	{
		Query *query = lfirst(cell);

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
	ListCell *cell;

	guard_become(run->role);
	guard_apply_settings(statement->example);
	XactReadOnly = !run->writes; /* until the subtransaction ends */

	/* The caller's snapshot may be older than rows that the new index has left out. */
	PushCopiedSnapshot(GetLatestSnapshot());

	Analyzed analyzed = example_analyze(statement);

	if (analyzed.nparameters > 0 && analyzed.parameters == NULL)
		run->result.refusal = "the values of its parameters were not kept";
	else if (!run->writes)
		run->result.refusal = side_effect_of(analyzed.queries);
	foreach (cell, analyzed.queries)
	{
		if (run->result.refusal != NULL || lfirst_node(Query, cell)->commandType == CMD_UTILITY)
			continue; /* the latter is a rule's NOTIFY */

		PlannedStmt *plan = pg_plan_query(lfirst(cell), statement->query, CURSOR_OPT_PARALLEL_OK,
										  statement->example->generic ? NULL : analyzed.parameters);

		CommandCounterIncrement();
		UpdateActiveSnapshotCommandId();
		if (run->writes || CommandIsReadOnly(plan))
			execute(run, plan, analyzed.parameters);
		else
			run->result.refusal = "it locks rows, and writes is false";
	}
	PopActiveSnapshot();
	run->result.measured = run->result.refusal == NULL;
}

static Measurement
run_and_undo(Run run)
{
	MemoryContext results = CurrentMemoryContext;
	MemoryContext scratch =
		AllocSetContextCreate(results, "pg_idxadvise replay", ALLOCSET_DEFAULT_SIZES);

	MemoryContextSwitchTo(scratch);

	const ErrorData *error = guard_try_and_undo(run_once, &run);

	MemoryContextSwitchTo(results);
	if (error != NULL)
		run.result = (Measurement){.failure = pstrdup(error->message)};
	MemoryContextDelete(scratch);
	return run.result;
}

/* "indexes" are the OIDs whose use is to be reported.  A cancel or a timeout is raised. */
Measurement
replay(const Statement *statement, bool writes, const List *indexes)
{
	Measurement best = {0};
	Run run = {.statement = statement,
			   .role = guard_role_of(statement, &best.refusal),
			   .writes = writes,
			   .indexes = indexes};

	if (best.refusal == NULL && statement->example == NULL)
		best.refusal = "no example of it was kept";
	if (best.refusal != NULL)
		return best;
	for (int n = 0; n <= MEASURED_RUNS; n++)
	{
		Measurement last = run_and_undo(run);

		if (!last.measured)
			return last;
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
