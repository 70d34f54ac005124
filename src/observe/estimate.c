/* Evidence for a statement that is not run, with the planner's estimates for counts. */
#include "observe/estimate.h"

#include "catalog/namespace.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"

#include "observe/describe.h"
#include "observe/execution.h"
#include "observe/identity.h"
#include "observe/shape.h"
#include "profile/profile.h"

typedef struct Estimate
{
	PlanState *parent;
	double loops;
	double share; /* of its rows that are asked for */
} Estimate;

/* Fills the probes at and below a node with the counts that the planner expects. */
static bool
estimate_node(PlanState *node, const Estimate *above)
{
	Estimate estimate = {node, above->loops, above->share};
	PlanState *parent = above->parent;
	const SubPlanState *subplan = parent ? subplan_of(node, parent) : NULL;

	if (subplan != NULL)
	{
		estimate = (Estimate){node, 1, 1};
		if (list_member_ptr(parent->subPlan, subplan) && !subplan->subplan->useHashTable)
			estimate.loops = Max(above->loops * above->share * parent->plan->plan_rows, 1);
	}
	else if (parent != NULL && IsA(parent, NestLoopState) && node == innerPlanState(parent) &&
			 !IsA(node, MaterialState))
		estimate.loops *= Max(above->share * outerPlan(parent->plan)->plan_rows, 1);

	Probe *probe = probe_of(node);
	double portion = estimate.loops * estimate.share;

	if (probe != NULL)
	{
		probe->counts.nloops = estimate.loops;
		probe->counts.ntuples = portion * node->plan->plan_rows;
		probe->finished = estimate.share < 1 ? 0 : (int64) estimate.loops + 1;
	}
	if (probe != NULL && IsA(node, SeqScanState))
	{
		LeafSize size = leaf_size(((ScanState *) node)->ss_currentRelation);

		probe->counts.nfiltered1 = portion * Max(size.rows - node->plan->plan_rows, 0);
		probe->pages = (int64) (estimate.loops * Min(size.pages, 1 + estimate.share * size.pages));
	}
	if (IsA(node, LimitState))
		estimate.share *= Min(node->plan->plan_rows / outerPlan(node->plan)->plan_rows, 1);
	else if (IsA(node, SortState) || IsA(node, HashState) || IsA(node, AggState) ||
			 IsA(node, MaterialState))
		estimate.share = 1;
	return planstate_tree_walker(node, estimate_node, &estimate);
}

/* The plan is started for EXPLAIN, and has only sequential scans.  NULL if none would waste. */
Statement *
estimate_statement(QueryDesc *query)
{
	Observation observation = {.query = query,
							   .role = GetUserId(),
							   .search_path = namespace_search_path,
							   .scans = probe_plan(query->planstate, false).scans};
	Estimate whole = {NULL, 1, 1};

	estimate_node(query->planstate, &whole);

	Execution *execution = execution_collect(&observation, END_ESTIMATED);

	if (execution == NULL || !execution_group(execution, true) || execution->nscans == 0)
		return NULL;
	execution_identify(execution);

	Statement *statement = describe_statement(execution);

	for (int s = 0; s < statement->nscans; s++)
		statement->pages += statement->scans[s].counts.pages;
	return statement;
}
