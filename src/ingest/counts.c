/*
 * Fills the probes of a plan that is not run.
 *
 * A node that has a counterpart in a logged plan gets that one's counts, and any
 * other the planner's.  The observer's own code then reads the plan as if it had run.
 *
 * The planner's two usual mistakes hide exactly the waste that we look for: it
 * expects a LIMIT to be filled early, and a nested loop to have few outer rows.
 * Where the statement's measured pages show such a mistake, the estimate is stretched
 * until it explains them.
 */
#include "ingest/counts.h"

#include <math.h>

#include "access/genam.h"
#include "access/table.h"
#include "catalog/namespace.h"
#include "executor/nodeIndexscan.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "describe/keys.h"
#include "observe/describe.h"
#include "observe/execution.h"
#include "observe/identity.h"
#include "observe/shape.h"
#include "profile/statistics.h"
#include "store/fields.h"

/* Of a leaf of an index. */
#define ENTRIES_PER_PAGE 300.0

/* An estimate is stretched in steps of this factor, if it is short by at least the next. */
#define STRETCH_STEP 1.5
#define STRETCH_FROM 2.0
#define MAX_STRETCH 1e7

/* Neither a log nor an estimate may overflow the sums that are made of counts. */
#define MOST_COUNTED 1e15

/* Factors on what the planner expects. */
typedef struct Stretch
{
	double walk;  /* on the rows that a scan reads before a LIMIT stops it */
	double outer; /* on the outer rows of the topmost nested loop */
} Stretch;

/* What the nodes above ask of one. */
typedef struct Filling
{
	const Overlay *overlay;
	Stretch stretch;
	double *pages; /* of all the scans */
	PlanState *parent;
	double loops;
	double share;    /* of its rows that are asked for */
	double rows;     /* a factor on its rows */
	double top_rows; /* the statement's measured rows, if they are this node's too; else negative */
	bool below_outer; /* stretch.outer has been applied above */
} Filling;

static Relation
open_index(PlanState *node, Oid indexid, List *quals, ScanKey *keys, int *nkeys)
{
	Relation index = index_open(indexid, AccessShareLock);
	IndexRuntimeKeyInfo *runtime_keys = NULL;
	int nruntime_keys = 0;
	IndexArrayKeyInfo *array_keys = NULL;
	int narray_keys = 0;

	ExecIndexBuildScanKeys(node, index, quals, false, keys, nkeys, &runtime_keys, &nruntime_keys,
						   &array_keys, &narray_keys);
	return index;
}

/* Building a key for a subplan would add a node to the plan that is being walked. */
static List *
keyable(List *quals)
{
	return contain_subplans((Node *) quals) ? NIL : quals;
}

/* Starting a plan for EXPLAIN leaves out its indexes and their keys.  Ending it closes them. */
static bool
open_indexes(PlanState *node, void *unused)
{
	IndexScanState *plain = (IndexScanState *) node;
	IndexOnlyScanState *only = (IndexOnlyScanState *) node;
	BitmapIndexScanState *bitmap = (BitmapIndexScanState *) node;

	if (IsA(node, IndexScanState) && plain->iss_RelationDesc == NULL)
		plain->iss_RelationDesc = open_index(node, ((IndexScan *) node->plan)->indexid,
											 keyable(((IndexScan *) node->plan)->indexqual),
											 &plain->iss_ScanKeys, &plain->iss_NumScanKeys);
	else if (IsA(node, IndexOnlyScanState) && only->ioss_RelationDesc == NULL)
		only->ioss_RelationDesc = open_index(node, ((IndexOnlyScan *) node->plan)->indexid,
											 keyable(((IndexOnlyScan *) node->plan)->indexqual),
											 &only->ioss_ScanKeys, &only->ioss_NumScanKeys);
	else if (IsA(node, BitmapIndexScanState) && bitmap->biss_RelationDesc == NULL)
		bitmap->biss_RelationDesc = open_index(node, ((BitmapIndexScan *) node->plan)->indexid,
											   keyable(((BitmapIndexScan *) node->plan)->indexqual),
											   &bitmap->biss_ScanKeys, &bitmap->biss_NumScanKeys);
	return planstate_tree_walker(node, open_indexes, unused);
}

/* For a plan that has been started for EXPLAIN.  Returns its probed scans, if any. */
Probe *
counts_prepare(QueryDesc *query)
{
	open_indexes(query->planstate, NULL);
	return probe_plan(query->planstate, false).scans;
}

static Node *
table_columns_for_keys(Node *node, List *keys)
{
	if (node != NULL && IsA(node, Var) && ((Var *) node)->varno == INDEX_VAR)
		return (Node *) copyObject(
			list_nth_node(TargetEntry, keys, ((Var *) node)->varattno - 1)->expr);
	return expression_tree_mutator(node, table_columns_for_keys, keys);
}

/* The rows that a whole run of a scan reads, before its filter. */
static double
rows_before_filter(const PlanState *node, LeafSize size)
{
	const Plan *plan = node->plan;

	if (IsA(plan, SeqScan))
		return size.rows;
	if (IsA(plan, BitmapHeapScan))
		return outerPlan(plan)->plan_rows;
	if (plan->qual == NIL)
		return plan->plan_rows;

	Node *quals = IsA(plan, IndexScan)
					  ? (Node *) copyObject(((IndexScan *) plan)->indexqualorig)
					  : table_columns_for_keys((Node *) ((IndexOnlyScan *) plan)->indexqual,
											   ((IndexOnlyScan *) plan)->indextlist);

	ChangeVarNodes(quals, (int) ((Scan *) plan)->scanrelid, SUBJECT_VARNO, 0);
	return size.rows *
		   leaf_selectivity(((ScanState *) node)->ss_currentRelation, keyable((List *) quals));
}

/* A bitmap is built whole, of all its indexes, however few rows are left of it. */
static bool
add_bitmap_entries(PlanState *node, double *entries)
{
	if (IsA(node, BitmapIndexScanState))
		*entries += node->plan->plan_rows;
	return planstate_tree_walker(node, add_bitmap_entries, entries);
}

/* The pages that one loop touches to read so many rows. */
static double
pages_for_rows(const PlanState *node, LeafSize size, double rows)
{
	double together = rows * size.pages / size.rows;
	Relation index = scan_index(node);

	if (index == NULL)
		return Min(together + 1, size.pages);

	AttrNumber first = index->rd_index->indkey.values[0];
	double correlation = statistics_correlation(
		first > 0 ? column_statistics(index->rd_index->indrelid, first) : NULL);
	double scattered =
		IsA(node, BitmapHeapScanState) ? size.pages * -expm1(-rows / Max(size.pages, 1)) : rows;
	double heap = scattered + correlation * correlation * Min(together - scattered, 0);

	if (IsA(node, IndexOnlyScanState))
		heap *= 1 - size.visible;
	if (IsA(node, BitmapHeapScanState))
	{
		rows = 0;
		add_bitmap_entries(outerPlanState(node), &rows);
	}
	return DESCENT_PAGES - 1 + rows / ENTRIES_PER_PAGE + heap;
}

/* The entries that a condition on a later key of the index rejects are counted nowhere. */
static double
entries_skipped_for(const PlanState *node, LeafSize size, double loops, double extra_pages)
{
	const Probe *probe = probe_of(node);

	return probe != NULL && probe->skips
			   ? clamp(extra_pages * ENTRIES_PER_PAGE, 0, loops * size.rows)
			   : 0;
}

static void
set_counts(PlanState *node, double loops, double rows, bool finished)
{
	Probe *probe = probe_of(node);

	if (node->instrument == NULL)
		return;
	node->instrument->nloops = Min(loops, MOST_COUNTED);
	node->instrument->ntuples = Min(rows, MOST_COUNTED);
	if (probe != NULL)
		probe->finished = finished ? (int64) ceil(node->instrument->nloops) : 0;
}

static void
set_scan_counts(PlanState *node, const Filling *filling, double removed, double pages)
{
	Probe *probe = probe_of(node);

	*filling->pages += pages;
	if (probe == NULL)
		return;
	probe->counts.nfiltered1 = clamp(removed, 0, MOST_COUNTED);
	probe->pages = (int64) clamp(pages, 0, MOST_COUNTED);
}

static double
blocks_of(const PrintedNode *node)
{
	return node->blocks_hit + node->blocks_read;
}

static void
fill_from_log(PlanState *node, const PrintedNode *logged, const Filling *filling)
{
	double loops = Max(logged->loops, 0);
	double rows = loops * Max(logged->rows, 0);
	double removed = loops * (logged->removed_by_filter + logged->removed_by_recheck);

	if (!is_table_scan(node))
	{
		set_counts(node, loops, rows, true);
		if (is_join(node) && node->instrument != NULL)
			node->instrument->nfiltered2 = loops * Max(logged->removed_by_filter, 0);
		return;
	}

	/* The workers of a parallel scan share one run of it. */
	if (logged->parallel_aware)
		loops = Min(loops, 1);

	LeafSize size = leaf_size(((ScanState *) node)->ss_currentRelation);
	double read = (rows + removed) / Max(loops, 1);
	double expected = loops * pages_for_rows(node, size, Max(read, 0));
	double pages = blocks_of(logged);

	for (int c = 0; c < logged->nchildren; c++)
		if (text_compare(logged->children[c].relationship, "SubPlan") == 0 ||
			text_compare(logged->children[c].relationship, "InitPlan") == 0)
			pages -= blocks_of(&logged->children[c]);
	if (pages <= 0)
		pages = expected;

	/* A plan does not say whether a scan reached its end, so we go by how far it got. */
	set_counts(node, loops, rows,
			   filling->share >= 1 || (IsA(node, SeqScanState) && read >= size.rows));
	set_scan_counts(node, filling,
					removed + entries_skipped_for(node, size, loops, pages - expected), pages);
}

static void
fill_from_estimate(PlanState *node, const Filling *filling)
{
	double rows = filling->top_rows >= 0 ? filling->top_rows
										 : filling->share * filling->rows * node->plan->plan_rows;
	double share = Min(filling->share * filling->stretch.walk, 1);

	set_counts(node, filling->loops, filling->loops * rows,
			   (is_table_scan(node) ? share : filling->share) >= 1);
	if (!is_table_scan(node))
		return;

	LeafSize size = leaf_size(((ScanState *) node)->ss_currentRelation);
	double read = Max(share * rows_before_filter(node, size), rows);
	double skipped = entries_skipped_for(node, size, 1, share * size.rows / ENTRIES_PER_PAGE);

	if (node->plan->qual == NIL)
		read = rows;
	set_scan_counts(node, filling, filling->loops * (read - rows + skipped),
					filling->loops *
						(pages_for_rows(node, size, read) + skipped / ENTRIES_PER_PAGE));
}

/* Does it return as many rows as its input gives it? */
static bool
passes_rows_on(const PlanState *node)
{
	return IsA(node, SortState) || IsA(node, IncrementalSortState) || IsA(node, LockRowsState) ||
		   IsA(node, ModifyTableState) || IsA(node, ResultState);
}

static bool
compares_column(Oid op, List *sides)
{
	RegProcedure estimator = get_oprrest(op);

	return (estimator == F_EQSEL || estimator == F_NEQSEL || estimator == F_SCALARLTSEL ||
			estimator == F_SCALARLESEL || estimator == F_SCALARGTSEL ||
			estimator == F_SCALARGESEL) &&
		   (IsA(expression_strip(linitial(sides)), Var) ||
			IsA(expression_strip(llast(sides)), Var));
}

/* Does a qual lack a value, other than one that it compares a column with? */
static bool
is_blind(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	if (is_opclause(node) && compares_column(((OpExpr *) node)->opno, ((OpExpr *) node)->args))
		return false;
	if (IsA(node, ScalarArrayOpExpr) &&
		compares_column(((ScalarArrayOpExpr *) node)->opno, ((ScalarArrayOpExpr *) node)->args))
		return false;
	if (IsA(node, Param))
		return ((Param *) node)->paramkind == PARAM_EXTERN;
	return expression_tree_walker(node, is_blind, unused);
}

/* The planner gives such a filter a fixed share of the rows, which no statistic backs. */
static bool
has_blind_filter(PlanState *node, void *unused)
{
	return (is_table_scan(node) && is_blind((Node *) node->plan->qual, NULL)) ||
		   planstate_tree_walker(node, has_blind_filter, unused);
}

static bool
reads_all_its_input(const PlanState *node)
{
	return IsA(node, SortState) || IsA(node, HashState) || IsA(node, MaterialState) ||
		   (IsA(node, AggState) && ((Agg *) node->plan)->aggstrategy != AGG_SORTED);
}

/* What a parent, of which "above" was asked, asks of one of its children. */
static Filling
filling_for(PlanState *node, const Filling *above)
{
	PlanState *parent = above->parent;
	Filling filling = *above;

	filling.parent = node;
	if (parent == NULL)
		return filling;

	/*
	 * The rows that were returned may then be all that there were.  To assume that the LIMIT cut
	 * them short would advise an index for their order, whose walk might never stop.
	 */
	bool unfilled = IsA(parent, LimitState) && above->top_rows >= 0 && has_blind_filter(node, NULL);

	if (!(passes_rows_on(parent) || unfilled) || node != outerPlanState(parent))
		filling.top_rows = -1;

	const SubPlanState *subplan = subplan_of(node, parent);

	if (subplan != NULL)
	{
		filling.share = filling.rows = filling.loops = 1;
		if (list_member_ptr(parent->subPlan, subplan) && !subplan->subplan->useHashTable)
			filling.loops = Max(above->loops * above->share * parent->plan->plan_rows, 1);
	}
	else if (IsA(parent, NestLoopState) && node == innerPlanState(parent))
	{
		filling.share = filling.rows = 1;
		if (!IsA(node, MaterialState))
			filling.loops *=
				Max(above->share * above->rows * outerPlan(parent->plan)->plan_rows, 1);
	}
	else if (IsA(parent, RecursiveUnionState) && node == innerPlanState(parent))
		filling.loops *= above->stretch.outer;
	else if (IsA(parent, LimitState) && !unfilled)
		filling.share *= Min(parent->plan->plan_rows / Max(node->plan->plan_rows, 1), 1);
	else if (reads_all_its_input(parent))
		filling.share = 1;
	if (IsA(node, NestLoopState) && !filling.below_outer)
		filling.rows *= filling.stretch.outer;
	filling.below_outer |= IsA(node, NestLoopState) || IsA(node, RecursiveUnionState);
	return filling;
}

static bool
fill_node(PlanState *node, const Filling *above)
{
	Filling filling = filling_for(node, above);
	const PrintedNode *logged = filling.overlay ? overlay_node(filling.overlay, node) : NULL;

	if (logged != NULL)
		fill_from_log(node, logged, &filling);
	else
		fill_from_estimate(node, &filling);
	return planstate_tree_walker(node, fill_node, &filling);
}

static double
fill_plan(QueryDesc *query, const Overlay *overlay, double rows, Stretch stretch)
{
	double pages = 0;
	bool is_loop = IsA(query->planstate, NestLoopState);
	Filling whole = {overlay,          stretch,
					 &pages,           .loops = 1,
					 .share = 1,       .rows = is_loop ? stretch.outer : 1,
					 .top_rows = rows, .below_outer = is_loop};

	fill_node(query->planstate, &whole);
	return pages;
}

/* Raises one factor while that brings the pages closer to those measured.  Returns the pages. */
static double
stretch_to_fit(QueryDesc *query, CallTotals measured, Stretch *stretch, double *factor)
{
	double pages = fill_plan(query, NULL, measured.rows, *stretch);

	if (pages * STRETCH_FROM > measured.pages)
		return pages;

	/* Pages grow at most in proportion to a factor, so such a step never goes too far. */
	while (*factor < MAX_STRETCH && pages * STRETCH_STEP <= measured.pages)
	{
		double before = pages;

		*factor *= measured.pages / Max(pages, 1);
		pages = fill_plan(query, NULL, measured.rows, *stretch);
		if (pages <= before)
			break;
	}
	return pages;
}

/* The overlay may be NULL.  Returns the pages of the plan's scans. */
double
counts_fill(QueryDesc *query, const Overlay *overlay, CallTotals measured)
{
	Stretch stretch = {1, 1};

	if (overlay != NULL)
		return fill_plan(query, overlay, -1, stretch);
	stretch_to_fit(query, measured, &stretch, &stretch.walk);

	/* A write touches pages that no scan accounts for. */
	if (query->operation != CMD_SELECT)
		return fill_plan(query, NULL, measured.rows, stretch);
	return stretch_to_fit(query, measured, &stretch, &stretch.outer);
}

/* For a plan that has its counts.  NULL if it neither wasted enough nor is at risk. */
Statement *
counts_describe(QueryDesc *query, Probe *scans, double pages)
{
	Observation observation = {.query = query,
							   .role = GetUserId(),
							   .search_path = namespace_search_path,
							   .scans = scans,
							   .pages = (int64) Min(pages, (double) MAX_COUNT)};
	Execution *execution = execution_collect(&observation, END_NOT_RUN);

	if (execution == NULL || !execution_group(execution, true) || execution->nscans == 0)
		return NULL;
	execution_identify(execution);

	Statement *statement = describe_statement(execution);

	statement->pages = observation.pages;
	return statement;
}
