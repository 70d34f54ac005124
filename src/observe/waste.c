/*
 * Reads a finished plan: for each probed scan, its conditions, the joins, sorts
 * and aggregates above it that threw its rows away, and all their counts.
 *
 * Reads no catalog and takes no lock.
 */
#include "observe/waste.h"

#include <math.h>

#include "access/sysattr.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "nodes/pathnodes.h"
#include "optimizer/optimizer.h"

#include "config/settings.h"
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

static void
add_clause(SeenScan *seen, Expr *expression, bool indexed, int join)
{
	if (seen->nclauses == MAX_CLAUSES || !contain_var_clause((Node *) expression))
		return;

	/* A lossy index condition stands in the filter again. */
	for (int c = 0; c < seen->nclauses; c++)
		if (seen->clauses[c].indexed && equal(seen->clauses[c].expression, expression))
			return;
	seen->clauses[seen->nclauses++] =
		(Clause){.expression = expression, .indexed = indexed, .join = join};
}

static void
add_clauses(SeenScan *seen, List *clauses, Route *route, int level, bool indexed, int join)
{
	foreach_ptr (Node, node, clauses)
		add_clause(seen, (Expr *) resolve_at(node, route, level), indexed, join);
}

static void
add_own_clauses(SeenScan *seen, Route *route)
{
	Plan *plan = route->nodes[0]->plan;
	List *indexed = NIL;

	if (IsA(plan, IndexScan))
	{
		seen->type = SCAN_INDEX;
		seen->backwards = ScanDirectionIsBackward(((IndexScan *) plan)->indexorderdir);
		indexed = ((IndexScan *) plan)->indexqualorig;
	}
	else if (IsA(plan, IndexOnlyScan))
	{
		seen->type = SCAN_INDEX_ONLY;
		seen->backwards = ScanDirectionIsBackward(((IndexOnlyScan *) plan)->indexorderdir);
		indexed = ((IndexOnlyScan *) plan)->indexqual;
	}
	else if (IsA(plan, BitmapHeapScan))
	{
		seen->type = SCAN_BITMAP;
		indexed = ((BitmapHeapScan *) plan)->bitmapqualorig;
	}
	add_clauses(seen, indexed, route, 0, true, 0);
	add_clauses(seen, plan->qual, route, 0, false, 0);
}

/* Do the workers share its rows, or does each produce them all? */
static bool
is_partial(const Plan *plan)
{
	while (plan != NULL && !plan->parallel_aware)
		plan = IsA(plan, Append) && ((Append *) plan)->appendplans != NIL
				   ? linitial(((Append *) plan)->appendplans)
				   : outerPlan(plan);
	return plan != NULL;
}

static double
input_rows(const Route *route, PlanState *input, bool each_loop)
{
	input = counted_input(input);
	each_loop |= route->parallel && !is_partial(input->plan) && is_partial(route->nodes[0]->plan);
	return node_rows(input) / (each_loop ? Max(node_loops(input), 1) : 1);
}

static bool
has_conditions(PlanState *node, void *unused)
{
	return (is_table_scan(node) && (node->plan->qual != NIL || scan_index(node) != NULL)) ||
		   planstate_tree_walker(node, has_conditions, unused);
}

/* A nested loop, and its place on a route. */
typedef struct LoopOnRoute
{
	Route *route;
	int level;
	bool used; /* one of its parameters was met */
} LoopOnRoute;

/* Copies a part of a nested loop's inner plan, with the outer side's columns for its parameters. */
static Node *
resolve_loop_parameters(Node *node, LoopOnRoute *loop)
{
	if (node == NULL || !IsA(node, Param) || ((Param *) node)->paramkind != PARAM_EXEC)
		return expression_tree_mutator(node, resolve_loop_parameters, loop);
	foreach_ptr (NestLoopParam, param,
				 ((NestLoop *) loop->route->nodes[loop->level]->plan)->nestParams)
		if (param->paramno == ((Param *) node)->paramid)
		{
			loop->used = true;
			return resolve_at((Node *) param->paramval, loop->route, loop->level);
		}
	return node;
}

/* The index quals of a nested loop's inner side, if that is one scan.  Each has its key first. */
static List *
lookup_quals(const Plan *inner)
{
	if (IsA(inner, Memoize))
		inner = outerPlan(inner);
	if (IsA(inner, BitmapHeapScan))
		inner = outerPlan(inner);
	return IsA(inner, IndexScan)         ? ((IndexScan *) inner)->indexqual
		   : IsA(inner, IndexOnlyScan)   ? ((IndexOnlyScan *) inner)->indexqual
		   : IsA(inner, BitmapIndexScan) ? ((BitmapIndexScan *) inner)->indexqual
										 : NIL;
}

/* The type's equality is looked up when the clause gets its names. */
static void
add_joined_key(SeenScan *seen, Node *key, int join)
{
	add_clause(seen,
			   make_opclause(InvalidOid, BOOLOID, false, (Expr *) key,
							 (Expr *) joined_column(exprType(key), exprCollation(key)), InvalidOid,
							 exprCollation(key)),
			   false, join);
}

/*
 * A nested loop that looks up each row's partner has its join condition down in that
 * lookup.  The outer side is joined on the columns that it hands down, or on the
 * expressions of them that the lookup searches for.
 */
static void
add_lookup_clauses(SeenScan *seen, Route *route, int level, int join)
{
	const NestLoop *plan = (NestLoop *) route->nodes[level]->plan;
	Bitmapset *in_expressions = NULL;

	foreach_ptr (Node, qual, lookup_quals(innerPlan(plan)))
	{
		LoopOnRoute loop = {route, level, false};
		Node *value = IsA(qual, OpExpr) ? get_rightop(qual) : NULL;

		if (value == NULL || IsA(expression_strip((Expr *) value), Param))
			continue;
		value = resolve_loop_parameters(value, &loop);
		if (!loop.used || has_joined_column(value, NULL))
			continue;
		add_joined_key(seen, value, join);
		pull_varattnos(value, SUBJECT_VARNO, &in_expressions);
	}
	foreach_ptr (NestLoopParam, param, plan->nestParams)
	{
		Node *column = resolve_at((Node *) param->paramval, route, level);

		if (!IsA(column, Var) ||
			!bms_is_member(((Var *) column)->varattno - FirstLowInvalidHeapAttributeNumber,
						   in_expressions))
			add_joined_key(seen, column, join);
	}
}

typedef struct JoinEffect
{
	double survival; /* share of the route's rows that found a partner */
	double probes;   /* rows on the other side */
	bool semi;
	bool usable; /* the scan could be looked up for each of them instead */
	bool always; /* it counts as waste however few the rows */
} JoinEffect;

static JoinEffect
join_effect(const Route *route, int level)
{
	PlanState *join = route->nodes[level];
	JoinType type = ((Join *) join->plan)->jointype;
	bool inner = comes_from_inner(route, level);
	bool nested = IsA(join, NestLoopState);
	bool looks_up = nested && ((NestLoop *) join->plan)->nestParams != NIL;
	bool anti = type == JOIN_ANTI || type == JOIN_RIGHT_ANTI;
	bool preserved = type == JOIN_FULL || (inner ? type == JOIN_RIGHT || type == JOIN_RIGHT_ANTI
												 : type == JOIN_LEFT || type == JOIN_ANTI);
	PlanState *other = inner ? outerPlanState(join) : innerPlanState(join);
	double rows = input_rows(route, route->nodes[level - 1], false);
	double output = node_rows(join) + (join->instrument ? join->instrument->nfiltered2 : 0);
	JoinEffect effect = {1, input_rows(route, other, nested && !inner && !looks_up),
						 anti || type == (inner ? JOIN_SEMI : JOIN_RIGHT_SEMI), false, false};

	/* A join that was cancelled before it got to match rows says nothing of them. */
	if (preserved || (route->execution->cancelled && effect.probes == 0))
		return effect;
	if (rows > 0)
		effect.survival = Min((anti ? effect.probes : output) / rows, 1);
	if (looks_up && !inner)
		effect.probes = output;
	effect.usable = true;
	effect.always = setting_min_rows == 0 && !looks_up && has_conditions(other, NULL);
	return effect;
}

/*
 * An outer join tests WHERE on the rows that it has joined.  If that removed most of
 * them, adds its clauses on the table and returns the share that it kept; else 1.
 */
static double
add_filter_after_join(SeenScan *seen, Route *route, int level, int join)
{
	const PlanState *node = route->nodes[level];
	double removed = node->instrument ? node->instrument->nfiltered2 : 0;
	int before = seen->nclauses;

	if (removed <= node_rows(node))
		return 1;
	add_clauses(seen, node->plan->qual, route, level, false, join);
	for (int c = before; c < seen->nclauses; c++)
		seen->clauses[c].after_join = true;
	return seen->nclauses > before ? node_rows(node) / (node_rows(node) + removed) : 1;
}

/*
 * A hashed subplan is a semi join that reads all of its inner side, though only
 * some rows may be looked up.  If those are few, adds its conditions as the first
 * join and returns the most that they can have found; else 1.
 */
static double
add_hashed_subplan(SeenScan *seen, Route *route)
{
	const SubPlanState *subplan = route->last->subplan;

	if (subplan == NULL || !subplan->subplan->useHashTable || probe_of(subplan->parent) == NULL)
		return 1;

	const NodeInstrumentation *outer = subplan->parent->instrument;
	double probes = Max(node_rows(subplan->parent) + outer->nfiltered1 + outer->nfiltered2, 1);
	double share = probes / (double) Max(seen->counts.rows_passed, 1);
	int before = seen->nclauses;

	if (2 * share >= 1 || route->execution->cancelled)
		return 1;

	/* The test compares the outer side with each of the subplan's columns in turn. */
	foreach_node (OpExpr, expr, make_ands_implicit((Expr *) subplan->subplan->testexpr))
	{
		OpExpr *test = copyObject(expr);
		Node *left = linitial(test->args);

		test->args =
			list_make2(joined_column(exprType(left), exprCollation(left)),
					   resolve_output(route, route->depth - 1, foreach_current_index(expr) + 1));
		add_clause(seen, (Expr *) test, false, 1);
	}
	if (seen->nclauses == before)
		return 1;
	seen->counts.probes[0] = seen->counts.matches[0] = (int64) probes;
	seen->semi_joins = 1;
	seen->filtered = true;
	return share;
}

/*
 * Adds the conditions of the joins that threw most of the scan's rows away,
 * and returns the share that they kept.  A higher join that thins the rows by
 * another table's columns would, done first, leave fewer rows to look up.
 */
static double
add_joins(SeenScan *seen, Route *route)
{
	double thinning = 1;
	double kept = add_hashed_subplan(seen, route);
	int joins = kept < 1;

	for (int level = route->depth - 1; level > 0; level--)
	{
		PlanState *node = route->nodes[level];

		if (!is_join(node))
			continue;

		JoinEffect effect = join_effect(route, level);
		double rows = input_rows(route, route->nodes[level - 1], false);
		double survival = effect.survival * thinning;
		double probes = effect.probes * thinning;
		int before = seen->nclauses;

		if (joins < MAX_JOINS && effect.usable &&
			(effect.always || (2 * survival < 1 && 2 * probes < rows)))
		{
			if (IsA(node, HashJoinState))
				add_clauses(seen, ((HashJoin *) node->plan)->hashclauses, route, level, false,
							joins + 1);
			else if (IsA(node, MergeJoinState))
				add_clauses(seen, ((MergeJoin *) node->plan)->mergeclauses, route, level, false,
							joins + 1);
			else if (!comes_from_inner(route, level))
				add_lookup_clauses(seen, route, level, joins + 1);
			add_clauses(seen, ((Join *) node->plan)->joinqual, route, level, false, joins + 1);
		}

		/* Without the join's own clauses, its partners are not what thins the rows. */
		if (seen->nclauses == before)
			survival = 1;

		double passed =
			joins < MAX_JOINS ? add_filter_after_join(seen, route, level, joins + 1) : 1;

		if (seen->nclauses == before)
		{
			thinning *= effect.survival;
			continue;
		}
		seen->counts.probes[joins] = (int64) Max(probes, 1);
		seen->counts.matches[joins] = (int64) (survival * (double) seen->counts.rows_passed);
		seen->semi_joins |= effect.semi << joins++;
		seen->filtered = true;
		kept = Min(kept, survival * passed);
	}
	return kept;
}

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
	add_own_clauses(&seen, &route);
	count_scan(&seen.counts, probe, execution, scan->parallel);

	double wanted = order_collect(&seen, &route);
	double kept = add_joins(&seen, &route);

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
