/*
 * Finds the order in which a scan's rows were wanted, and how many of them.
 *
 * It does not matter what made a plan stop early: a LIMIT, near or outside a CTE, a
 * window's run condition or a client that closed its cursor all show as a sort that
 * took in more rows than it was asked for.  Reads no catalog and takes no lock.
 */
#include "observe/order.h"

#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"

/* False, and adds nothing, if the expression is not the scanned table's alone. */
static bool
add_item(SeenScan *seen, Node *expression, SortItem item)
{
	if (seen->norder == MAX_ORDER_KEYS || !contain_var_clause(expression) ||
		has_joined_column(expression, NULL) || contain_agg_clause(expression))
		return false;
	if (seen->order == NULL)
		seen->order = palloc(sizeof(SortItem) * MAX_ORDER_KEYS);
	item.expression = (Expr *) expression;
	seen->order[seen->norder++] = item;
	return true;
}

/* Adds as many of a sort's keys as are the table's, and says whether that is all of them. */
static bool
add_sort_keys(SeenScan *seen, Route *route, int level)
{
	const Sort *sort = (Sort *) route->nodes[level]->plan;

	for (int k = 0; k < sort->numCols; k++)
		if (!add_item(
				seen, resolve_output(route, level, sort->sortColIdx[k]),
				(SortItem){NULL, sort->sortOperators[k], sort->collations[k], sort->nullsFirst[k]}))
			return false;
	return true;
}

/* The same for columns of the route's last node that the node beyond compares for equality. */
static bool
add_columns(SeenScan *seen, Route *route, int count, const AttrNumber *numbers,
			const Oid *operators, const Oid *collations)
{
	for (int k = 0; k < count; k++)
		if (!add_item(seen, resolve_output(route, route->depth - 1, numbers[k]),
					  (SortItem){NULL, operators[k], collations[k], false}))
			return false;
	return true;
}

/* Does it need its input's equal rows together? */
static bool
is_grouping(const PlanState *node)
{
	if (IsA(node, AggState))
		return ((Agg *) node->plan)->numCols > 0 && ((Agg *) node->plan)->groupingSets == NIL;
	return IsA(node, GroupState) || IsA(node, UniqueState) || IsA(node, WindowAggState);
}

/* The same for the keys of the grouping node beyond the route. */
static bool
add_grouping_keys(SeenScan *seen, Route *route)
{
	const Plan *plan = route->beyond->node->plan;
	const Agg *agg = (Agg *) plan;
	const Group *group = (Group *) plan;
	const Unique *unique = (Unique *) plan;
	const WindowAgg *window = (WindowAgg *) plan;

	if (IsA(plan, Agg))
		return add_columns(seen, route, agg->numCols, agg->grpColIdx, agg->grpOperators,
						   agg->grpCollations);
	if (IsA(plan, Group))
		return add_columns(seen, route, group->numCols, group->grpColIdx, group->grpOperators,
						   group->grpCollations);
	if (IsA(plan, Unique))
		return add_columns(seen, route, unique->numCols, unique->uniqColIdx, unique->uniqOperators,
						   unique->uniqCollations);
	Assert(IsA(plan, WindowAgg));
	return add_columns(seen, route, window->partNumCols, window->partColIdx, window->partOperators,
					   window->partCollations) &&
		   add_columns(seen, route, window->ordNumCols, window->ordColIdx, window->ordOperators,
					   window->ordCollations);
}

/* An order serves a grouping only if it has all of its keys. */
static void
mark_grouped(SeenScan *seen, bool has_all_keys)
{
	seen->grouped = has_all_keys && seen->norder > 0;
	if (!seen->grouped)
		seen->norder = 0;
}

/* The share of a counted sort's rows that was asked for, or that the node beyond the route kept. */
static double
share_wanted(const Route *route, int level)
{
	const PlanState *sort = route->nodes[level];
	const PlanState *beyond = route->beyond ? route->beyond->node : NULL;
	double sorted = node_rows(counted_input(outerPlanState(sort)));
	double wanted = node_rows(sort);

	if (beyond != NULL && keeps_first_rows(beyond) && probe_of(beyond) != NULL)
		wanted = Min(wanted, node_rows(beyond));
	return sorted > 0 ? Min(wanted / sorted, 1) : 1;
}

static double
add_sort(SeenScan *seen, Route *route, int level)
{
	const Probe *probe = probe_of(route->nodes[level]);
	double share = probe != NULL ? share_wanted(route, level) : 1;

	if (probe != NULL && (probe->under_limit || (share < 1 && !route->execution->cancelled)))
	{
		add_sort_keys(seen, route, level);
		seen->limited = seen->norder > 0;
	}
	else if (route->beyond != NULL && is_grouping(route->beyond->node))
		mark_grouped(seen, add_sort_keys(seen, route, level));
	return seen->limited ? share : 1;
}

static double
add_min_max(SeenScan *seen, Route *route)
{
	AggState *node = (AggState *) route->beyond->node;
	Aggref *call = linitial(node->aggs);
	double input = node_rows(counted_input(outerPlanState(node)));

	if (!add_item(seen,
				  resolve_beyond((Node *) ((TargetEntry *) linitial(call->args))->expr, route),
				  (SortItem){.collation = call->inputcollid}))
		return 1;
	seen->aggregate = call->aggfnoid;
	seen->limited = true;
	return Min(list_length(node->aggs) * node_loops(&node->ss.ps) / Max(input, 1), 1);
}

static bool
has_item(const SeenScan *seen, const Expr *expression)
{
	for (int k = 0; k < seen->norder; k++)
		if (equal(seen->order[k].expression, expression))
			return true;
	return false;
}

/*
 * For a hashed grouping of which few groups are wanted: the keys of the sort above
 * it, if there is one, and then its other keys.  Rows that came in that order would
 * need neither node, and only those of the wanted groups would be read.
 */
static double
add_first_groups(SeenScan *seen, Route *route)
{
	SeenScan grouping = {0};
	Route above = *route;
	const AggState *last = NULL;
	int level = route->depth;

	if (!add_grouping_keys(&grouping, route))
		return 1;

	/* A parallel plan groups twice. */
	while (level == above.depth && above.beyond != NULL && is_hashed_grouping(above.beyond->node))
	{
		last = (AggState *) above.beyond->node;
		route_extend(&above);
		while (level < above.depth && !is_sort(above.nodes[level]) && !is_join(above.nodes[level]))
			level++;
	}
	Assert(last != NULL);

	/* A plan that was not run has counted no groups, so the planner's number stands in. */
	const Probe *groups = probe_of(&last->ss.ps);
	bool sorted = level < above.depth && is_sort(above.nodes[level]);
	double share = 1;

	if (sorted && probe_of(above.nodes[level]) != NULL)
	{
		add_sort_keys(seen, &above, level);
		share = seen->norder > 0 ? share_wanted(&above, level) : 1;
	}
	else if (!sorted && groups != NULL && groups->under_limit)
		share = node_rows(&last->ss.ps) / Max(node_loops(&last->ss.ps), 1) /
				(last->hash_ngroups_current > 0 ? (double) last->hash_ngroups_current
												: Max(last->ss.ps.plan->plan_rows, 1));
	seen->limited = share < 1 && !route->execution->cancelled;
	seen->grouped = !seen->limited;
	if (seen->grouped)
		seen->norder = 0;
	for (int k = 0; k < grouping.norder; k++)
		if (!has_item(seen, grouping.order[k].expression))
			add_item(seen, (Node *) grouping.order[k].expression, grouping.order[k]);
	return seen->limited ? share : 1;
}

/*
 * For a scan whose index gave the order.  The items say only which of the index's
 * keys were asked for: those of a grouping, or the columns that are labelled as sort
 * keys in a Limit or at the top of a plan that was not read to its end.
 */
static void
add_index_order(SeenScan *seen, Route *route)
{
	const PlanState *beyond = route->beyond ? route->beyond->node : NULL;
	const Plan *scan = route->nodes[0]->plan;
	List *distances = IsA(scan, IndexScan) ? ((IndexScan *) scan)->indexorderbyorig
										   : ((IndexOnlyScan *) scan)->indexorderby;
	bool stopped = seen->counts.finished < seen->counts.loops;

	seen->presorted = true;
	if (distances != NIL)
		add_item(seen, resolve_at(linitial(distances), route, 0), (SortItem){0});
	else if (beyond != NULL && is_grouping(beyond))
		seen->grouped = add_grouping_keys(seen, route) && !stopped;
	else if (beyond != NULL ? IsA(beyond, LimitState) : stopped)
		foreach_ptr (TargetEntry, entry, (beyond ? beyond : route->last->node)->plan->targetlist)
		{
			Node *column = (Node *) entry->expr;

			if (entry->ressortgroupref != 0)
				add_item(seen,
						 beyond ? resolve_beyond(column, route)
								: resolve_at(column, route, route->depth - 1),
						 (SortItem){0});
		}
}

/* Is the sort only a merge join's way to find partners? */
static bool
serves_merge_join(const Route *route, int level)
{
	if (probe_of(route->nodes[level]) != NULL)
		return false;
	while (++level < route->depth)
		if (IsA(route->nodes[level], MergeJoinState))
			return true;
	return false;
}

/* Do its rows join those of other queries, as in a UNION, rather than of other partitions? */
static bool
is_arm_of_union(const Route *route)
{
	List *tables = route->execution->plan->rtable;

	for (int level = 1; level < route->depth; level++)
		if (IsA(route->nodes[level], AppendState))
		{
			int parent = bms_next_member(((Append *) route->nodes[level]->plan)->apprelids, -1);

			if (parent > 0 && rt_fetch(parent, tables)->rtekind != RTE_RELATION)
				return true;
		}
	return false;
}

static double
add_order(SeenScan *seen, Route *route)
{
	const PlanState *beyond = route->beyond ? route->beyond->node : NULL;
	bool sorted = false;

	for (int level = 1; level < route->depth; level++)
	{
		const PlanState *node = route->nodes[level];

		if (IsA(node, NestLoopState) && comes_from_inner(route, level))
			return 1; /* its order starts anew with each loop */
		if (IsA(node, AggState) || IsA(node, UniqueState))
			return 1; /* it is the inner side of a semi join */
		if (is_sort(node) && !serves_merge_join(route, level))
			return add_sort(seen, route, level);
		sorted |= is_sort(node);
	}
	if (beyond != NULL && probe_of(beyond) != NULL && probe_of(beyond)->min_max)
		return add_min_max(seen, route);
	if (beyond != NULL && is_hashed_grouping(beyond))
		return add_first_groups(seen, route);
	if (!sorted && (seen->type == SCAN_INDEX || seen->type == SCAN_INDEX_ONLY))
		add_index_order(seen, route);
	return 1;
}

/* Sets the scan's order, "limited" and "grouped".  Returns the share of its rows wanted. */
double
order_collect(SeenScan *seen, Route *route)
{
	double share = add_order(seen, route);

	/* The order of one arm would not spare the grouping. */
	if (seen->grouped && is_arm_of_union(route))
		mark_grouped(seen, false);
	Assert(!(seen->limited && seen->grouped) && share >= 0 && share <= 1);
	return share;
}
