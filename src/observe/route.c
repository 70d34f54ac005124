/*
 * Follows Vars down a plan.  Above a scan, a Var names a column of its node's
 * input, which is an expression of that node's own input, and so on.
 */
#include "observe/route.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "families/timescale.h"

/* A semi join can run as a plain one, on an input without duplicates. */
static bool
feeds_join(const Ancestry *place)
{
	do
		place = place->up;
	while (place != NULL && counted_input(place->node) != place->node);
	return place != NULL && is_join(place->node);
}

static bool
passes_rows_on(const Ancestry *place)
{
	const PlanState *node = place->node;

	switch (nodeTag(node))
	{
		case T_AggState:
		case T_UniqueState:
			return !is_aggregation(node) && feeds_join(place);
		case T_ResultState:
		case T_HashState:
		case T_MaterialState:
		case T_MemoizeState:
		case T_GatherState:
		case T_GatherMergeState:
		case T_AppendState:
		case T_MergeAppendState:
		case T_SubqueryScanState:
		case T_LockRowsState:
			return true;
		default:
			return is_join(node) || is_sort(node) || appends_chunks(node->plan);
	}
}

bool
comes_from_inner(const Route *route, int level)
{
	return route->nodes[level - 1] == innerPlanState(route->nodes[level]);
}

/* What a node's Vars call the input that the route comes from. */
int
input_varno(const PlanState *node, const PlanState *input)
{
	if (IsA(node, SubqueryScanState))
		return (int) ((Scan *) node->plan)->scanrelid;
	if (appends_chunks(node->plan))
		return INDEX_VAR;
	return input == innerPlanState(node) ? INNER_VAR : OUTER_VAR;
}

Node *
joined_column(Oid type, Oid collation)
{
	Param *marker = (Param *) unknown_value(type);

	marker->paramid = JOINED_PARAMETER;
	marker->paramcollid = collation;
	marker->location = -1;
	return (Node *) marker;
}

static bool
is_set_by_nested_loop(const Route *route, int paramid)
{
	for (int level = 1; level < route->depth; level++)
		if (IsA(route->nodes[level], NestLoopState))
			foreach_ptr (NestLoopParam, param, ((NestLoop *) route->nodes[level]->plan)->nestParams)
				if (param->paramno == paramid)
					return true;
	return false;
}

static Node *resolve_node(Node *node, Route *route);

Node *
resolve_at(Node *node, Route *route, int level)
{
	int outer_level = route->level;

	route->level = level;
	node = resolve_node(node, route);
	route->level = outer_level;
	return node;
}

static Node *
resolve_var(const Var *var, Route *route)
{
	int level = route->level;
	PlanState *node = route->nodes[level];
	List *columns = NIL;

	if (level == 0 && var->varno == (int) ((Scan *) node->plan)->scanrelid)
	{
		Var *own =
			makeVar(SUBJECT_VARNO, var->varattno, var->vartype, var->vartypmod, var->varcollid, 0);

		own->location = var->location;
		return (Node *) own;
	}
	if (level == 0 && var->varno == INDEX_VAR && IsA(node, IndexOnlyScanState))
		columns = ((IndexOnlyScan *) node->plan)->indextlist;
	else if (level > 0 && var->varno == input_varno(node, route->nodes[level - 1]))
		columns = route->nodes[--level]->plan->targetlist;

	TargetEntry *column = get_tle_by_resno(columns, var->varattno);

	return column ? resolve_at((Node *) column->expr, route, level)
				  : joined_column(var->vartype, var->varcollid);
}

/* Copies an expression, with every Var either the scanned table's or a joined column. */
static Node *
resolve_node(Node *node, Route *route)
{
	if (node == NULL || IsA(node, Const))
		return node;
	if (IsA(node, Var))
		return resolve_var((Var *) node, route);
	if (IsA(node, Param))
	{
		const Param *parameter = (Param *) node;

		route->execution->generic |= parameter->paramkind == PARAM_EXTERN;
		if (parameter->paramkind == PARAM_EXEC && is_set_by_nested_loop(route, parameter->paramid))
			return joined_column(parameter->paramtype, parameter->paramcollid);
		return node;
	}
	return expression_tree_mutator(node, resolve_node, route);
}

/* An expression of the first node beyond the route, in terms of the table. */
Node *
resolve_beyond(Node *expression, Route *route)
{
	route->nodes[route->depth] = route->beyond->node;
	return resolve_at(expression, route, route->depth);
}

/* One of the columns that a node on the route hands on, in terms of the table. */
Node *
resolve_output(Route *route, int level, AttrNumber number)
{
	const TargetEntry *column = get_tle_by_resno(route->nodes[level]->plan->targetlist, number);

	Assert(column != NULL);
	return resolve_at((Node *) column->expr, route, level);
}

/* Takes in the node beyond the route, and those above that one that pass rows on. */
void
route_extend(Route *route)
{
	do
	{
		Assert(route->beyond != NULL && route->depth < MAX_DEPTH - 1);
		route->last = route->beyond;
		route->nodes[route->depth++] = route->last->node;
		route->beyond = route->depth < MAX_DEPTH - 1 ? route->last->up : NULL;
	} while (route->beyond != NULL && passes_rows_on(route->beyond));
}

void
route_start(Route *route, Execution *execution, const Ancestry *scan)
{
	route->execution = execution;
	route->depth = route->level = 0;
	route->parallel = scan->parallel;
	route->beyond = scan;
	route_extend(route);
}
