/*
 * Prices a whole plan.
 *
 * It takes two passes.  Going up, each node's rows are worked out from those of
 * the scans below it, which are measured.  Above a scan the planner's estimate is
 * kept, but corrected by how wrong it was about the node's inputs.  Going down,
 * each node is told how often it runs and after how many rows it is stopped.  A
 * scan's price follows from those two figures.
 */
#include "hypothetical/plan_price.h"

#include <math.h>

#include "access/stratnum.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "describe/quals.h"
#include "families/timescale.h"

/* Comparing two rows in memory takes this share of the time of reading and testing one. */
#define PAIR_ROWS 0.5

/* The planner too expects a recursive query to go so many rounds. */
#define RECURSION_ROUNDS 10

/* An incremental sort that knows no bound reads so many at a time: DEFAULT_MIN_GROUP_SIZE. */
#define SORT_BATCH_ROWS 32

typedef struct NodeFacts
{
	bool known;
	double rows; /* of one whole loop */
	ScanFacts *scan;
} NodeFacts;

typedef struct Pricer
{
	const PriceContext *context;
	PlanPrice *price;
	int nnodes;
	NodeFacts *nodes;    /* by plan_node_id */
	double *cte_rows;    /* by subplan, from 0: the most that any scan asks of it */
	Bitmapset *priced;   /* subplans that run only once, and have been priced */
	Bitmapset *started;  /* nodes that are left after partitions are pruned at the start */
	Bitmapset *changing; /* parameters that the loops above set anew */
} Pricer;

static double rows_of(Pricer *pricer, const Plan *plan);
static double run(Pricer *pricer, const Plan *plan, RowsWanted wanted);

static const Plan *
subplan_numbered(const Pricer *pricer, int number)
{
	return list_nth(pricer->context->plan->stmt->subplans, number - 1);
}

/* How many times its estimate a node's rows are. */
static double
error_of(Pricer *pricer, const Plan *plan)
{
	bool shared = IsA(plan, Hash) && plan->parallel_aware;

	return rows_of(pricer, plan) / Max(shared ? ((Hash *) plan)->rows_total : plan->plan_rows, 1);
}

/* A value that is known before the plan runs, such as a LIMIT's; else the default. */
static double
number_or(const Pricer *pricer, Node *expression, double otherwise)
{
	if (expression == NULL || contain_subplans(expression))
		return otherwise;

	const Const *value = (Const *) fold_with_parameters(pricer->context->parameters, expression);

	if (!IsA(value, Const) || value->constisnull)
		return otherwise;
	if (value->consttype == INT8OID)
		return (double) DatumGetInt64(value->constvalue);
	return value->consttype == INT4OID ? DatumGetInt32(value->constvalue) : otherwise;
}

static double
limit_count(const Pricer *pricer, const Limit *limit)
{
	bool unknown = limit->limitCount != NULL && !IsA(limit->limitCount, Const);

	return Max(number_or(pricer, limit->limitCount, unknown ? limit->plan.plan_rows : INFINITY), 0);
}

/* A window without partitions stops for good once its condition, as row_number() <= 10, fails. */
static double
window_limit(const Pricer *pricer, const WindowAgg *window)
{
	const OpExpr *condition = window->runCondition != NIL ? linitial(window->runCondition) : NULL;

	if (condition == NULL || window->partNumCols > 0 || !window->topWindow)
		return INFINITY;
	return number_or(pricer,
					 IsA(linitial(condition->args), Var) ? lsecond(condition->args)
														 : linitial(condition->args),
					 INFINITY) +
		   1;
}

static bool
note_started(PlanState *node, Bitmapset **started)
{
	*started = bms_add_member(*started, node->plan->plan_node_id);
	return planstate_tree_walker(node, note_started, started);
}

/* Those of a node's children that are not pruned when the executor starts. */
static List *
started_among(Pricer *pricer, const List *children)
{
	List *kept = NIL;

	if (pricer->started == NULL)
	{
		QueryDesc *query =
			start_for_explain(pricer->context->plan->stmt, pricer->context->statement->query,
							  pricer->context->parameters);

		note_started(query->planstate, &pricer->started);
		ExecutorEnd(query);
		FreeQueryDesc(query);
	}
	foreach_ptr (Plan, each, children)
		if (bms_is_member(each->plan_node_id, pricer->started))
			kept = lappend(kept, each);
	return kept;
}

static bool
is_append(const Plan *plan)
{
	return IsA(plan, Append) || IsA(plan, MergeAppend) || appends_chunks(plan);
}

/* Does a value from elsewhere in the plan leave one of this table's partitions? */
static bool
pins_partition(const PartitionedRelPruneInfo *table)
{
	/* A step for a hash partition has another strategy, and a function that gives a hash. */
	foreach_ptr (const PartitionPruneStepOp, step, table->exec_pruning_steps)
		if (IsA(step, PartitionPruneStepOp) && step->cmpfns != NIL &&
			(step->opstrategy == BTEqualStrategyNumber ||
			 get_func_rettype(linitial_oid(step->cmpfns)) == INT8OID) &&
			!bms_is_empty(pull_paramids((Expr *) step->exprs)))
			return true;
	return false;
}

static bool
picks_one_child(const PartitionPruneInfo *pruning)
{
	foreach_ptr (const List, levels, pruning->prune_infos)
		foreach_ptr (const PartitionedRelPruneInfo, table, levels)
			if (!pins_partition(table))
				return false;
	return list_length(pruning->prune_infos) == 1;
}

/* The children of an Append that can run, and whether each loop runs only one of them. */
static List *
children_of(Pricer *pricer, const Plan *plan, bool *picks_one)
{
	*picks_one = false;
	if (appends_chunks(plan))
		return started_among(pricer, ((CustomScan *) plan)->custom_plans);

	List *all =
		IsA(plan, Append) ? ((Append *) plan)->appendplans : ((MergeAppend *) plan)->mergeplans;
	const PartitionPruneInfo *pruning =
		IsA(plan, Append) ? run_time_pruning(pricer->context->plan->stmt, (Append *) plan)
						  : run_time_pruning(pricer->context->plan->stmt, (MergeAppend *) plan);

	if (pruning == NULL)
		return all;
	*picks_one = picks_one_child(pruning);
	return started_among(pricer, all);
}

/* The partners that a nested loop finds for one outer row. */
static double
partners(Pricer *pricer, const Join *join)
{
	const Plan *inner = innerPlan(join);
	double pairs = Max(outerPlan(join)->plan_rows, 1) * Max(inner->plan_rows, 1);
	double kept = join->jointype == JOIN_ANTI ? outerPlan(join)->plan_rows - join->plan.plan_rows
											  : join->plan.plan_rows;

	return rows_of(pricer, inner) * (join->joinqual != NIL ? clamp(kept / pairs, 1 / pairs, 1) : 1);
}

static double
nested_loop_rows(Pricer *pricer, const Join *join)
{
	double outer = rows_of(pricer, outerPlan(join));
	double found = partners(pricer, join);

	/* The chance of at least one partner, if their number is as by chance. */
	double matched = join->inner_unique ? Min(found, 1) : -expm1(-found);

	if (join->jointype == JOIN_SEMI)
		return outer * matched;
	if (join->jointype == JOIN_ANTI)
		return outer * Max(1 - matched, join->plan.plan_rows / Max(outerPlan(join)->plan_rows, 1));
	if (join->jointype == JOIN_INNER)
		return outer * (join->inner_unique ? matched : found);
	if (join->plan.qual != NIL)
		return join->plan.plan_rows * error_of(pricer, outerPlan(join));
	return outer * Max(found, 1);
}

static double
join_rows(Pricer *pricer, const Join *join)
{
	double outer = error_of(pricer, outerPlan(join));
	double inner = error_of(pricer, innerPlan(join));
	double estimate = join->plan.plan_rows;
	JoinType type = join->jointype;

	if (type == JOIN_INNER)
		return estimate * outer * inner;
	if (type == JOIN_SEMI || type == JOIN_RIGHT_SEMI)
		return Min(estimate * outer * inner,
				   rows_of(pricer, type == JOIN_SEMI ? outerPlan(join) : innerPlan(join)));
	if (type == JOIN_FULL)
		return estimate * Max(outer, inner);
	return estimate * (type == JOIN_LEFT || type == JOIN_ANTI ? outer : inner);
}

/* The one input of a node that is no join, or NULL. */
static const Plan *
input_of(const Pricer *pricer, const Plan *plan)
{
	if (IsA(plan, SubqueryScan))
		return ((SubqueryScan *) plan)->subplan;
	return IsA(plan, CteScan) ? subplan_numbered(pricer, ((CteScan *) plan)->ctePlanId)
							  : outerPlan(plan);
}

static double
append_rows(Pricer *pricer, const Plan *plan)
{
	bool picks_one;
	List *children = children_of(pricer, plan, &picks_one);
	double rows = 0;

	foreach_ptr (const Plan, each, children)
		rows += rows_of(pricer, each);
	return picks_one ? rows / Max(list_length(children), 1) : rows;
}

static double
count_rows(Pricer *pricer, const Plan *plan)
{
	const Plan *input = input_of(pricer, plan);

	if (is_append(plan))
		return append_rows(pricer, plan);
	switch (nodeTag(plan))
	{
		case T_NestLoop:
			return nested_loop_rows(pricer, (Join *) plan);
		case T_HashJoin:
		case T_MergeJoin:
			return join_rows(pricer, (Join *) plan);
		case T_Limit:
			return clamp(rows_of(pricer, input) -
							 number_or(pricer, ((Limit *) plan)->limitOffset, 0),
						 0, limit_count(pricer, (Limit *) plan));
		case T_WindowAgg:
			return Min(rows_of(pricer, input), window_limit(pricer, (WindowAgg *) plan));
		case T_Agg:
		case T_Group:
		case T_Unique:
			if (IsA(plan, Agg) && ((Agg *) plan)->aggstrategy == AGG_PLAIN)
				return 1;

			/* More rows make more groups, but not in proportion. */
			return Min(plan->plan_rows * sqrt(Max(error_of(pricer, input), 1)),
					   rows_of(pricer, input));
		case T_Gather:
		case T_GatherMerge:
		case T_Hash:
			return rows_of(pricer, input);
		default:
			return plan->plan_rows * (input != NULL ? error_of(pricer, input) : 1);
	}
}

/* The pointer lasts until the next call. */
static NodeFacts *
facts_of(Pricer *pricer, const Plan *plan)
{
	while (pricer->nnodes <= plan->plan_node_id)
		APPEND(pricer->nodes, pricer->nnodes) = (NodeFacts){0};
	if (!pricer->nodes[plan->plan_node_id].known)
	{
		NodeFacts facts = {.known = true};

		check_stack_depth();
		if (is_priced_scan(pricer->context, plan))
			facts.scan = scan_facts(pricer->context, (Scan *) plan);
		facts.rows = facts.scan != NULL ? scan_rows(facts.scan) : count_rows(pricer, plan);
		pricer->nodes[plan->plan_node_id] = facts;
	}
	return &pricer->nodes[plan->plan_node_id];
}

static double
rows_of(Pricer *pricer, const Plan *plan)
{
	return facts_of(pricer, plan)->rows;
}

/* The share of a whole loop that gives the wanted rows, if they come evenly. */
static double
share_wanted(Pricer *pricer, const Plan *plan, RowsWanted wanted)
{
	return wanted.rows < rows_of(pricer, plan) ? wanted.rows / rows_of(pricer, plan) : 1;
}

/* Asks an input for the same share of its rows as is asked of the node. */
static RowsWanted
in_proportion(Pricer *pricer, const Plan *plan, const Plan *input, RowsWanted wanted)
{
	double share = share_wanted(pricer, plan, wanted);

	wanted.rows = share < 1 ? Max(share * rows_of(pricer, input), 1) : INFINITY;
	return wanted;
}

/* A node that keeps its input's rows reads them again only when a parameter changes them. */
static double
loops_of_input(const Pricer *pricer, const Plan *input, double loops)
{
	return bms_overlap(input->extParam, pricer->changing) ? loops : Min(loops, 1);
}

static void
run_with_parameters(Pricer *pricer, const Plan *plan, RowsWanted wanted, const List *parameters)
{
	Bitmapset *outer = pricer->changing;

	pricer->changing = bms_copy(outer);
	foreach_int (parameter, parameters)
		pricer->changing = bms_add_member(pricer->changing, parameter);
	run(pricer, plan, wanted);
	pricer->changing = outer;
}

static void
run_subplan(Pricer *pricer, const SubPlan *subplan, double evaluations)
{
	const Plan *plan = subplan_numbered(pricer, subplan->plan_id);
	RowsWanted wanted = {evaluations, subplan->subLinkType == EXISTS_SUBLINK ? 1 : INFINITY};
	bool runs_once = subplan->useHashTable || subplan->setParam != NIL;

	if (plan == NULL || (runs_once && bms_is_member(subplan->plan_id, pricer->priced)))
		return;
	if (runs_once)
	{
		pricer->priced = bms_add_member(pricer->priced, subplan->plan_id);
		wanted.loops = loops_of_input(pricer, plan, evaluations);
	}
	if (subplan->subLinkType == CTE_SUBLINK && !IsA(plan, ModifyTable))
		wanted.rows = pricer->cte_rows[subplan->plan_id - 1];
	run_with_parameters(pricer, plan, wanted, subplan->parParam);
}

typedef struct Evaluations
{
	Pricer *pricer;
	double count;
} Evaluations;

static bool
run_subplans_in(Node *node, Evaluations *evaluations)
{
	if (node != NULL && IsA(node, SubPlan))
		run_subplan(evaluations->pricer, (SubPlan *) node, evaluations->count);
	return expression_tree_walker(node, run_subplans_in, evaluations);
}

static double
run_nested_loop(Pricer *pricer, const NestLoop *loop, RowsWanted wanted)
{
	const Plan *plan = &loop->join.plan;
	const Plan *inner = innerPlan(plan);
	RowsWanted outer = in_proportion(pricer, plan, outerPlan(plan), wanted);
	RowsWanted each = {.rows = INFINITY};
	double found = partners(pricer, &loop->join);
	bool first_only = loop->join.jointype == JOIN_SEMI || loop->join.jointype == JOIN_ANTI ||
					  loop->join.inner_unique;
	double partners_wanted = first_only ? 1 : wanted.rows;
	List *parameters = NIL;

	if (found > partners_wanted)
		each.rows = rows_of(pricer, inner) * partners_wanted / found;
	foreach_node (NestLoopParam, param, loop->nestParams)
		parameters = lappend_int(parameters, param->paramno);
	outer.bounded = false;

	double share = run(pricer, outerPlan(plan), outer);

	each.loops = wanted.loops * share * rows_of(pricer, outerPlan(plan));
	run_with_parameters(pricer, inner, each, parameters);
	if (facts_of(pricer, inner)->scan == NULL)
		pricer->price->other_rows +=
			PAIR_ROWS * each.loops * Min(each.rows, rows_of(pricer, inner));
	return share;
}

static void
run_append(Pricer *pricer, const Plan *plan, RowsWanted wanted)
{
	bool picks_one;
	List *children = children_of(pricer, plan, &picks_one);

	if (picks_one)
		wanted.loops /= Max(list_length(children), 1);
	foreach_ptr (const Plan, input, children)
	{
		if (IsA(plan, MergeAppend) && !picks_one)
			run(pricer, input, in_proportion(pricer, plan, input, wanted));
		else if (wanted.rows > 0)
			run(pricer, input, wanted);
		if (!IsA(plan, MergeAppend) && !picks_one)
			wanted.rows -= rows_of(pricer, input);
	}
}

/* A cache of lookups misses once for each key, and its table has only so many keys. */
static double
memoized_loops(Pricer *pricer, const Plan *input, double loops)
{
	const ScanFacts *scan = facts_of(pricer, input)->scan;
	double keys = scan ? scan->leaf->size.rows / Max(scan_rows_before_subplans(scan), 1) : loops;

	return keys > 0 ? -keys * expm1(-loops / keys) : 0;
}

static bool
counts_partition(Node *node, void *unused)
{
	Oid function =
		node != NULL && IsA(node, WindowFunc) ? ((WindowFunc *) node)->winfnoid : InvalidOid;

	return function == F_PERCENT_RANK_ || function == F_CUME_DIST_ || function == F_NTILE ||
		   expression_tree_walker(node, counts_partition, unused);
}

/* A window may have to read to the end of a row's partition before it can return the row. */
static RowsWanted
asked_by_window(const Pricer *pricer, const WindowAgg *window, RowsWanted wanted)
{
	wanted.rows = Min(wanted.rows, window_limit(pricer, window));
	if (!(window->frameOptions & FRAMEOPTION_END_UNBOUNDED_FOLLOWING) &&
		(window->ordNumCols > 0 || window->runCondition != NIL) &&
		!counts_partition((Node *) window->plan.targetlist, NULL))
		return wanted;
	if (window->partNumCols == 0)
		wanted.rows = INFINITY;
	else if (wanted.tie_keys == 0 || wanted.tie_keys > window->partNumCols)
		wanted.tie_keys = window->partNumCols;
	return wanted;
}

/* What a node with one input asks of it. */
static RowsWanted
asked_of_input(Pricer *pricer, const Plan *plan, const Plan *input, RowsWanted wanted)
{
	RowsWanted all_once = {loops_of_input(pricer, input, wanted.loops), INFINITY};
	bool bounded = wanted.bounded;

	wanted.bounded &= plan->qual == NIL && (IsA(plan, Result) || IsA(plan, SubqueryScan) ||
											IsA(plan, Gather) || IsA(plan, GatherMerge));
	switch (nodeTag(plan))
	{
		case T_Limit:
			wanted.bounded = true;
			wanted.rows = Min(wanted.rows, limit_count(pricer, (Limit *) plan)) +
						  number_or(pricer, ((Limit *) plan)->limitOffset, 0);
			return wanted;
		case T_IncrementalSort:
			wanted.tie_keys = ((IncrementalSort *) plan)->nPresortedCols;
			wanted.rows =
				1 + (bounded ? wanted.rows : SORT_BATCH_ROWS * ceil(wanted.rows / SORT_BATCH_ROWS));
			return wanted;
		case T_WindowAgg:
			return asked_by_window(pricer, (WindowAgg *) plan, wanted);
		case T_Sort:
		case T_Hash:
		case T_SetOp:
			return all_once;
		case T_ModifyTable:
			return (RowsWanted){wanted.loops, INFINITY};
		case T_Material:
			wanted.rows = all_once.loops < wanted.loops ? INFINITY : wanted.rows;
			wanted.loops = all_once.loops;
			return wanted;
		case T_Memoize:
			wanted.loops = memoized_loops(pricer, input, wanted.loops);
			return wanted;
		case T_Agg:
			if (((Agg *) plan)->aggstrategy == AGG_PLAIN)
				return (RowsWanted){wanted.loops, INFINITY};
			if (((Agg *) plan)->aggstrategy != AGG_SORTED)
				return all_once;
			wanted.rows++; /* a group ends where the next begins */
			wanted.tie_keys = ((Agg *) plan)->numCols;
			return in_proportion(pricer, plan, input, wanted);
		case T_Unique:
			/*
			 * It stops at the first row of the last group.  So aim at the middle of
			 * the one before, and go on to its end: it may be far larger than most.
			 */
			wanted.tie_keys = wanted.rows > 1 ? ((Unique *) plan)->numCols : 0;
			wanted.rows = Max(wanted.rows - 1.5, 0);
			return in_proportion(pricer, plan, input, wanted);
		default:
			return in_proportion(pricer, plan, input, wanted);
	}
}

/* Returns the share of its first input that the node runs, or 0 if it has no such one. */
static double
run_inputs(Pricer *pricer, const Plan *plan, RowsWanted wanted)
{
	const Plan *input = input_of(pricer, plan);
	double share = 0;

	if (IsA(plan, NestLoop))
		share = run_nested_loop(pricer, (NestLoop *) plan, wanted);
	else if (is_append(plan))
		run_append(pricer, plan, wanted);
	else if (IsA(plan, CteScan))
	{
		double *most = &pricer->cte_rows[((CteScan *) plan)->ctePlanId - 1];

		*most = Max(*most, in_proportion(pricer, plan, input, wanted).rows);
	}
	else if (IsA(plan, RecursiveUnion))
	{
		run(pricer, input, (RowsWanted){wanted.loops, INFINITY});
		run_with_parameters(pricer, innerPlan(plan),
							(RowsWanted){wanted.loops * RECURSION_ROUNDS, INFINITY},
							list_make1_int(((RecursiveUnion *) plan)->wtParam));
	}
	else if (input != NULL)
	{
		share = run(pricer, input, asked_of_input(pricer, plan, input, wanted));
		wanted.tie_keys = 0;
		if (innerPlan(plan) != NULL)
			run(pricer, innerPlan(plan), asked_of_input(pricer, plan, innerPlan(plan), wanted));
	}
	else if (IsA(plan, CustomScan))
	{
		foreach_ptr (const Plan, each, ((CustomScan *) plan)->custom_plans)
			run(pricer, each, in_proportion(pricer, plan, each, wanted));
		pricer->price->hides_work = true;
	}
	else if (!IsA(plan, Result) && !IsA(plan, ValuesScan) && !IsA(plan, WorkTableScan))
		pricer->price->hides_work = true;
	if (IsA(plan, Gather))
		pricer->price->workers += wanted.loops * ((Gather *) plan)->num_workers;
	else if (IsA(plan, GatherMerge))
		pricer->price->workers += wanted.loops * ((GatherMerge *) plan)->num_workers;
	pricer->price->hides_work |= IsA(plan, ModifyTable) || IsA(plan, LockRows);
	return share;
}

/* Those in the values by which a node searches an index or a hash table. */
static void
run_subplans_in_keys(Pricer *pricer, const Plan *plan, double loops, double share)
{
	Evaluations each_loop = {pricer, loops};

	if (IsA(plan, IndexScan))
		run_subplans_in((Node *) ((IndexScan *) plan)->indexqual, &each_loop);
	else if (IsA(plan, IndexOnlyScan))
		run_subplans_in((Node *) ((IndexOnlyScan *) plan)->indexqual, &each_loop);
	else if (IsA(plan, BitmapHeapScan))
		run_subplans_in((Node *) ((BitmapHeapScan *) plan)->bitmapqualorig, &each_loop);
	else if (IsA(plan, HashJoin))
	{
		const Plan *hash = innerPlan(plan);
		Evaluations probed = {pricer, loops * share * rows_of(pricer, outerPlan(plan))};
		Evaluations hashed = {pricer, loops_of_input(pricer, hash, loops) * rows_of(pricer, hash)};

		run_subplans_in((Node *) ((HashJoin *) plan)->hashkeys, &probed);
		run_subplans_in((Node *) ((Hash *) hash)->hashkeys, &hashed);
	}
}

/* Returns the share of a whole loop that the node runs. */
static double
run(Pricer *pricer, const Plan *plan, RowsWanted wanted)
{
	const ScanFacts *scan = facts_of(pricer, plan)->scan;
	double share = share_wanted(pricer, plan, wanted);
	double below;

	check_stack_depth();
	if (scan != NULL)
	{
		ScanPrice *price = palloc(sizeof(ScanPrice));

		*price = scan_price(scan, wanted);
		pricer->price->scans = lappend(pricer->price->scans, price);
		below = price->share;
	}
	else
		below = run_inputs(pricer, plan, wanted);

	/* Only the scan at the bottom knows how far the ties go on, and their rows pass here. */
	if (wanted.tie_keys > 0)
		share = Max(share, below);

	Evaluations returned = {pricer, wanted.loops * share * rows_of(pricer, plan)};
	Evaluations tested = {pricer, scan ? wanted.loops * share * scan_rows_before_subplans(scan)
									   : returned.count};

	run_subplans_in((Node *) plan->qual, &tested);
	run_subplans_in((Node *) plan->targetlist, &returned);
	if (IsA(plan, NestLoop) || IsA(plan, HashJoin) || IsA(plan, MergeJoin))
		run_subplans_in((Node *) ((Join *) plan)->joinqual, &tested);
	run_subplans_in_keys(pricer, plan, wanted.loops, share);

	/* Last, and the last first: only then is it known how much of each CTE is read. */
	for (int i = list_length(plan->initPlan) - 1; i >= 0; i--)
		run_subplan(pricer, list_nth(plan->initPlan, i), wanted.loops);
	return share;
}

/* Adds the price of one run.  Of a cursor only rows_fetched are asked for, unless that is 0. */
void
price_plan(const PriceContext *context, double rows_fetched, PlanPrice *price)
{
	const PlannedStmt *stmt = context->plan->stmt;
	Pricer pricer = {.context = context,
					 .price = price,
					 .cte_rows = palloc0(sizeof(double) * list_length(stmt->subplans))};

	/* The plan lists the user's functions, which may run statements of their own. */
	price->hides_work |= stmt->invalItems != NIL;
	run(&pricer, stmt->planTree, (RowsWanted){1, rows_fetched > 0 ? rows_fetched : INFINITY});
}
