/*
 * Reads a finished plan: for each probed scan, its table, its counts and the columns
 * that were read of it.  clauses.c adds its conditions, and order.c its order.
 *
 * Reads no catalog and takes no lock.
 */
#include "observe/waste.h"

#include <math.h>

#include "nodes/nodeFuncs.h"
#include "nodes/pathnodes.h"
#include "optimizer/optimizer.h"

#include "observe/clauses.h"
#include "observe/order.h"
#include "observe/tables.h"

/* The last scan that was collected in full, and the shares of its rows wanted and kept. */
typedef struct LastScan
{
	const PlanState *node;
	const PlanState *parent;
	const KnownTable *table;
	double wanted;
	double kept;
} LastScan;

typedef struct WasteWalk
{
	Execution *execution;
	const Observation *observation;
	const Ancestry *above;
	Bitmapset **visited;
	LastScan *last;
	const Index *parents; /* by range table index; NULL if no table has children */
} WasteWalk;

typedef struct Reads
{
	int varno;
	Bitmapset *outputs;
} Reads;

static bool
find_outputs(Node *node, Reads *reads)
{
	if (node != NULL && IsA(node, Var) && ((Var *) node)->varno == reads->varno)
		reads->outputs = bms_add_member(reads->outputs, Max(((Var *) node)->varattno, 0));
	return expression_tree_walker(node, find_outputs, reads);
}

static void
add_outputs(Reads *reads, const AttrNumber *numbers, int count)
{
	for (int k = 0; k < count; k++)
		reads->outputs = bms_add_member(reads->outputs, numbers[k]);
}

/* Under a join or a grouping a scan hands on whole rows, of which only some columns are read. */
static bool
find_read_outputs(const Ancestry *scan, Bitmapset **outputs)
{
	PlanState *parent = scan->up ? scan->up->node : NULL;
	Plan *plan = parent ? parent->plan : NULL;

	if (parent == NULL ||
		!(is_join(parent) || IsA(plan, Agg) || IsA(plan, Group) || IsA(plan, ProjectSet)))
		return false;

	Reads reads = {input_varno(parent, scan->node), NULL};

	find_outputs((Node *) list_make2(plan->targetlist, plan->qual), &reads);
	if (is_join(parent))
		find_outputs((Node *) ((Join *) plan)->joinqual, &reads);
	if (IsA(plan, HashJoin))
		find_outputs((Node *) ((HashJoin *) plan)->hashclauses, &reads);
	else if (IsA(plan, MergeJoin))
		find_outputs((Node *) ((MergeJoin *) plan)->mergeclauses, &reads);
	else if (IsA(plan, NestLoop))
		foreach_ptr (NestLoopParam, param, ((NestLoop *) plan)->nestParams)
			find_outputs((Node *) param->paramval, &reads);
	else if (IsA(plan, Group))
		add_outputs(&reads, ((Group *) plan)->grpColIdx, ((Group *) plan)->numCols);
	else if (IsA(plan, Agg))
		foreach_ptr (Agg, agg,
					 lcons(plan, list_copy(((Agg *) plan)->chain))) /* one for each grouping set */
			add_outputs(&reads, agg->grpColIdx, agg->numCols);
	*outputs = reads.outputs;
	return true;
}

static void
add_columns(SeenScan *seen, const Ancestry *scan, Route *route)
{
	Bitmapset *outputs = NULL;
	bool some = find_read_outputs(scan, &outputs);

	foreach_ptr (TargetEntry, column, scan->node->plan->targetlist)
		if (!some || bms_is_member(column->resno, outputs))
			pull_varattnos(resolve_at((Node *) column->expr, route, 0), SUBJECT_VARNO,
						   &seen->columns);
}

static void
count_scan(ScanCounts *counts, const Probe *probe, const Execution *execution, bool parallel)
{
	double read = scan_rows_read(probe);
	double pages = scan_pages(probe, read);

	counts->calls = 1;
	counts->loops = probe->node->plan->parallel_aware ? 1 : (int64) node_loops(probe->node);
	counts->finished = Min(probe->finished, counts->loops);
	counts->rows_read = (int64) read;
	counts->rows_passed = (int64) node_rows(probe->node);

	/* Only the leader counted these; workers report rows alone. */
	if (parallel && probe->finished > 0)
		counts->finished = counts->loops;
	if (parallel && !IsA(probe->node, SeqScanState))
		pages = Max(pages, Min(read, (double) execution->pages));
	counts->pages = (int64) pages;
}

static const Index *
find_parents(const PlannedStmt *plan)
{
	if (plan->appendRelations == NIL)
		return NULL;

	Index *parents = palloc0(sizeof(Index) * (list_length(plan->rtable) + 1));

	foreach_ptr (const AppendRelInfo, link, plan->appendRelations)
		if (rt_fetch(link->parent_relid, plan->rtable)->rtekind == RTE_RELATION)
			parents[link->child_relid] = link->parent_relid;
	return parents;
}

/* A partition or child is read under the policies and privileges of the table that was named. */
static void
add_table(SeenScan *seen, const WasteWalk *walk, Index number)
{
	const PlannedStmt *plan = walk->observation->query->plannedstmt;

	seen->relid = rt_fetch(number, plan->rtable)->relid;
	while (walk->parents != NULL && walk->parents[number] != 0)
		number = walk->parents[number];

	RangeTblEntry *named = rt_fetch(number, plan->rtable);
	const RTEPermissionInfo *permissions = plan_permissions(plan, named);

	seen->named_relid = named->relid;
	seen->check_role = permissions ? permissions->checkAsUser : InvalidOid;

	/* FOR UPDATE reads as an update does, and MERGE as a SELECT. */
	AclMode rights = permissions && plan->commandType != CMD_MERGE ? permissions->requiredPerms : 0;

	seen->policy_command = rights & ACL_DELETE   ? CMD_DELETE
						   : rights & ACL_UPDATE ? CMD_UPDATE
												 : CMD_SELECT;
}

static Oid
index_of(const PlanState *scan)
{
	Relation index = scan_index(scan);

	return index ? RelationGetRelid(index) : InvalidOid;
}

static void
count_kept(ScanCounts *counts, double wanted, double kept)
{
	counts->rows_wanted = (int64) rint(wanted * (double) counts->rows_passed);
	counts->rows_kept = (int64) rint(kept * (double) counts->rows_wanted);
}

/*
 * Is it a partition beside the last scan, that is read in the same way?  The planner
 * gives each partition a copy of its parent's quals, less those that it proves.
 */
static bool
is_like_last(const WasteWalk *walk, const Ancestry *scan)
{
	const LastScan *last = walk->last;
	const Scan *plan = (Scan *) scan->node->plan;

	if (last->table == NULL || scan->up == NULL || scan->up->node != last->parent ||
		nodeTag(scan->node) != nodeTag(last->node) || IsA(plan, BitmapHeapScan) ||
		list_length(plan->plan.qual) != list_length(last->node->plan->qual) ||
		walk->parents[plan->scanrelid] != walk->parents[((Scan *) last->node->plan)->scanrelid])
		return false;

	const KnownTable *table =
		table_known(RelationGetRelid(((ScanState *) scan->node)->ss_currentRelation), false);

	return table != NULL && table->fingerprint == last->table->fingerprint &&
		   table_index_hash(table, index_of(scan->node)) ==
			   table_index_hash(last->table, index_of(last->node));
}

/*
 * To read the quals of hundreds of partitions would be felt, so one that is like the
 * last only adds its counts.  False if it wasted more, and so is to stand for them.
 */
static bool
add_to_last(const WasteWalk *walk, const Ancestry *scan, const Probe *probe)
{
	SeenScan *seen = &walk->execution->scans[walk->execution->nscans - 1];
	ScanCounts counts = {0};

	count_scan(&counts, probe, walk->execution, scan->parallel);
	count_kept(&counts, walk->last->wanted, walk->last->kept);
	if (counts.rows_read - counts.rows_kept > seen->own_removed)
		return false;
	counts.calls = 0;
	scan_counts_add(&seen->counts, &counts);
	return true;
}

static void
collect_scan(const WasteWalk *walk, const Ancestry *scan, const Probe *probe)
{
	Execution *execution = walk->execution;
	Route route;
	SeenScan seen = {.indexid = index_of(scan->node),
					 .filtered = scan->node->plan->qual != NIL || probe->skips,
					 .clauses = palloc(sizeof(Clause) * MAX_CLAUSES)};

	seen.width = probe->narrow ? scan->node->plan->plan_width : -1;
	add_table(&seen, walk, ((Scan *) scan->node->plan)->scanrelid);
	route_start(&route, execution, scan);
	clauses_collect_own(&seen, &route);
	count_scan(&seen.counts, probe, execution, scan->parallel);

	double wanted = order_collect(&seen, &route);
	double kept = clauses_collect_joined(&seen, &route);

	count_kept(&seen.counts, wanted, kept);
	seen.own_removed = rows_removed(&seen);
	add_columns(&seen, scan, &route);
	*walk->last = (LastScan){scan->node, scan->up ? scan->up->node : NULL, NULL, wanted, kept};

	/* A join's counts are worked out for each partition. */
	if (seen.relid != seen.named_relid && seen.counts.probes[0] == 0)
		walk->last->table = table_known(seen.relid, false);

	/* APPEND checks for interrupts, and this can run while a cancel is being handled. */
	if ((execution->nscans & (execution->nscans - 1)) == 0)
		execution->scans =
			execution->nscans == 0
				? palloc(sizeof(SeenScan))
				: repalloc(execution->scans, sizeof(SeenScan) * 2 * execution->nscans);
	execution->scans[execution->nscans++] = seen;
}

static bool
visit(PlanState *node, const WasteWalk *above)
{
	const Ancestry *parent = above->above;
	Ancestry here = {node, parent, false, parent ? subplan_of(node, parent->node) : NULL};
	WasteWalk walk = *above;

	if (parent != NULL)
		here.parallel = parent->parallel || IsA(parent->node, GatherState) ||
						IsA(parent->node, GatherMergeState);
	if (here.subplan != NULL)
	{
		if (bms_is_member(node->plan->plan_node_id, *walk.visited))
			return false; /* shared with another node */
		*walk.visited = bms_add_member(*walk.visited, node->plan->plan_node_id);
		here.up = NULL;
	}

	const Probe *probe = is_table_scan(node) ? probe_of(node) : NULL;

	if (probe != NULL && probe->is_scan && node_loops(node) > 0 &&
		!(is_like_last(&walk, &here) && add_to_last(&walk, &here, probe)))
		collect_scan(&walk, &here, probe);
	if (is_leaf(node))
		return false;
	walk.above = &here;
	return planstate_tree_walker(node, visit, &walk);
}

void
waste_collect(Execution *execution, const Observation *observation)
{
	Bitmapset *visited = NULL;
	WasteWalk walk = {execution, observation,    NULL,
					  &visited,  &(LastScan){0}, find_parents(observation->query->plannedstmt)};

	visit(observation->query->planstate, &walk);
}
