/*
 * Finds the conditions that threw a scan's rows away: its own, and those of the
 * joins and hashed subplans above it.
 *
 * Reads no catalog and takes no lock.
 */
#include "observe/clauses.h"

#include "access/sysattr.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "config/settings.h"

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

void
clauses_collect_own(SeenScan *seen, Route *route)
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
double
clauses_collect_joined(SeenScan *seen, Route *route)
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
