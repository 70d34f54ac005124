/*
 * Measures which rows one scan of a plan walks, fetches and returns.
 *
 * The plan says which quals bound the walk through the index, which are tested
 * on its entries, and which stay a filter on the table's rows.  The sample says
 * how many rows pass each of those sets, and where they lie.  The planner's own
 * row counts play no part.
 */
#include "hypothetical/scan_facts.h"

#include <math.h>

#include "access/stratnum.h"
#include "access/sysattr.h"
#include "access/table.h"
#include "commands/defrem.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/array.h"
#include "utils/lsyscache.h"

#include "describe/keys.h"
#include "describe/quals.h"
#include "guard/guard.h"
#include "search/selectivity.h"

double
share_of(const Matches *matches)
{
	return matches->share * matches->other_share;
}

static Relation
open_leaf(const ScanFacts *facts)
{
	return table_open(facts->leaf->relid, NoLock); /* planning has locked it */
}

Matches
matches_of(const ScanFacts *facts, List *quals)
{
	Relation relation = open_leaf(facts);
	Matches matches = leaf_matches(facts->leaf, relation, quals);

	table_close(relation, NoLock);
	return matches;
}

/* Gives an expression of the scan in terms of its table, at SUBJECT_VARNO. */
static Node *
on_table(Node *node, const IndexOptInfo *index)
{
	if (node == NULL || !IsA(node, Var))
		return expression_tree_mutator(node, on_table, (void *) index);

	const Var *var = (Var *) node;

	if (var->varno == INDEX_VAR)
		return on_table(
			(Node *) list_nth_node(TargetEntry, index->indextlist, var->varattno - 1)->expr, index);
	return (Node *) makeVar(SUBJECT_VARNO, var->varattno, var->vartype, var->vartypmod,
							var->varcollid, 0);
}

static bool
has_external_parameter(Node *node, void *unused)
{
	if (node != NULL && IsA(node, Param))
		return ((Param *) node)->paramkind == PARAM_EXTERN;
	return expression_tree_walker(node, has_external_parameter, unused);
}

typedef struct Folding
{
	ParamListInfo parameters;
	Node *qual;
} Folding;

static void
fold_qual(void *argument)
{
	Folding *folding = argument;

	folding->qual = fold_with_parameters(folding->parameters, folding->qual);
}

/* The quals on the table, with their parameters' values, and those of calls such as now(). */
static List *
with_values(const ScanFacts *facts, const List *quals, const IndexOptInfo *index)
{
	List *result = NIL;

	foreach_ptr (Node, node, quals)
	{
		Folding folding = {facts->context->parameters, on_table(node, index)};

		/* A setting that a policy reads may be missing here.  The qual then stays as it is. */
		if (!contain_subplans(folding.qual) &&
			(has_external_parameter(folding.qual, NULL) || contain_mutable_functions(folding.qual)))
			guard_try_and_undo(fold_qual, &folding);
		result = lappend(result, folding.qual);
	}
	return result;
}

/* The number, from 0, of the index's key that an index qual has on its left. */
static int
key_of_qual(const Node *qual)
{
	const Node *left;

	if (IsA(qual, OpExpr))
		left = linitial(((OpExpr *) qual)->args);
	else if (IsA(qual, ScalarArrayOpExpr))
		left = linitial(((ScalarArrayOpExpr *) qual)->args);
	else if (IsA(qual, RowCompareExpr))
		left = linitial(((RowCompareExpr *) qual)->largs);
	else
		left = (Node *) castNode(NullTest, (Node *) qual)->arg;
	return castNode(Var, expression_strip((Expr *) left))->varattno - 1;
}

/* How many single values a qual leaves its key; 0 for a range. */
static double
values_left_by(const Node *qual, Oid family)
{
	if (IsA(qual, NullTest))
		return ((NullTest *) qual)->nulltesttype == IS_NULL;
	if (IsA(qual, OpExpr))
		return get_op_opfamily_strategy(((OpExpr *) qual)->opno, family) == BTEqualStrategyNumber;
	if (!IsA(qual, ScalarArrayOpExpr))
		return 0;

	const Node *list = lsecond(((ScalarArrayOpExpr *) qual)->args);

	if (IsA(list, Const) && !((Const *) list)->constisnull)
	{
		const ArrayType *array = DatumGetArrayTypeP(((Const *) list)->constvalue);

		return Max(ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)), 1);
	}
	return IsA(list, ArrayExpr) ? list_length(((ArrayExpr *) list)->elements) : UNKNOWN_LIST_LENGTH;
}

/* In a B-tree, a key's quals bound the walk only if every key before it has single values. */
static IndexSearch *
search_of(const ScanFacts *facts, Oid indexid, const List *index_quals)
{
	IndexSearch *search = palloc0(sizeof(IndexSearch));
	const IndexOptInfo *info = hypo_plan_index(facts->context->plan, indexid, facts->leaf->relid);
	List *quals = with_values(facts, index_quals, info);
	List *bounds = with_values(facts, info->indpred, info);
	bool bounding = true;

	*search = (IndexSearch){.info = info,
							.method = index_method_named(get_am_name(info->relam)),
							.quals = list_concat_copy(quals, bounds),
							.descents = 1};
	for (int k = 0; k < info->nkeycolumns && bounding; k++)
	{
		double values = INFINITY;

		for (int q = 0; q < list_length(quals); q++)
			if (key_of_qual(list_nth(index_quals, q)) == k)
			{
				double left = values_left_by(list_nth(quals, q), info->opfamily[k]);

				bounds = lappend(bounds, list_nth(quals, q));
				values = left > 0 ? Min(values, left) : values;
			}
		search->descents *= isinf(values) ? 1 : values;
		search->fixed_keys += search->method->can_order && search->fixed_keys == k && values == 1;
		bounding = !search->method->can_order || !isinf(values);
	}
	search->bounds = matches_of(facts, bounds);
	return search;
}

static void
add_bitmap_searches(ScanFacts *facts, const Plan *plan)
{
	if (IsA(plan, BitmapIndexScan))
		facts->searches =
			lappend(facts->searches, search_of(facts, ((BitmapIndexScan *) plan)->indexid,
											   ((BitmapIndexScan *) plan)->indexqual));
	else
		foreach_ptr (const Plan, each,
					 IsA(plan, BitmapAnd) ? ((BitmapAnd *) plan)->bitmapplans
										  : ((BitmapOr *) plan)->bitmapplans)
			add_bitmap_searches(facts, each);
}

/* The columns that a recorded scan's own quals read, numbered as by pull_varattnos. */
static Bitmapset *
recorded_columns(const TableScan *scan, Oid relid)
{
	Bitmapset *columns = NULL;

	for (const Qual *qual = scan->quals; qual < scan->quals + scan->nquals; qual++)
	{
		bool plain = qual->key.name != NULL && !qual->key.is_expression;

		for (int c = 0; qual->join == 0 && c < (plain ? 1 : qual->key.columns.count); c++)
			columns = bms_add_member(
				columns, column_number(relid, plain ? qual->key.name : qual->key.columns.items[c]) -
							 FirstLowInvalidHeapAttributeNumber);
	}
	return columns;
}

/*
 * The share of the table that these quals were seen to pass; negative if no
 * recorded scan had quals on just these columns, or its counts do not show it.
 */
static double
recorded_share(const ScanFacts *facts, List *quals)
{
	const Statement *statement = facts->context->statement;
	const char *name = get_rel_name(facts->leaf->root);
	Bitmapset *columns = NULL;

	pull_varattnos((Node *) quals, SUBJECT_VARNO, &columns);
	for (const TableScan *scan = statement->scans; scan < statement->scans + statement->nscans;
		 scan++)
	{
		const ScanCounts *counts = &scan->counts;
		double passed = Max((double) counts->rows_passed, NO_ROW);
		bool indexed = false;

		if (text_compare(scan->table, name) != 0 || counts->loops == 0 ||
			!bms_equal(recorded_columns(scan, facts->leaf->relid), columns))
			continue;
		for (int q = 0; q < scan->nquals; q++)
			indexed |= scan->quals[q].indexed;
		if (!indexed)
			return passed / Max((double) counts->rows_read, passed);
		if (!scan_stops_early(counts))
			return passed / ((double) counts->loops * facts->leaf->size.rows);
	}
	return -1;
}

/*
 * No sample can test a subplan, or a value that comes from another table.  For
 * those the statistics only guess, and the recorded scan has counted.  Its count
 * corrects the filter's guess if there is one, and otherwise the index's.
 */
static void
apply_recorded_share(ScanFacts *facts, List *quals)
{
	double recorded = facts->passing.other_share < 1 ? recorded_share(facts, quals) : -1;

	if (recorded < 0)
		return;

	double other_share = Min(recorded / facts->passing.share, 1);

	if (facts->fetched.other_share == facts->passing.other_share)
	{
		foreach_ptr (IndexSearch, search, facts->searches)
			if (search->bounds.other_share == facts->fetched.other_share)
				search->bounds.other_share = other_share;
		facts->fetched.other_share = other_share;
	}
	facts->passing.other_share = other_share;
}

bool
is_priced_scan(const PriceContext *context, const Plan *plan)
{
	return (IsA(plan, SeqScan) || IsA(plan, IndexScan) || IsA(plan, IndexOnlyScan) ||
			IsA(plan, BitmapHeapScan)) &&
		   rt_fetch(((Scan *) plan)->scanrelid, context->plan->stmt->rtable)->relid >=
			   FirstNormalObjectId;
}

ScanFacts *
scan_facts(const PriceContext *context, const Scan *scan)
{
	ScanFacts *facts = palloc0(sizeof(ScanFacts));
	Relation relation =
		table_open(rt_fetch(scan->scanrelid, context->plan->stmt->rtable)->relid, NoLock);
	const IndexSearch *search = NULL;
	List *plain = NIL;

	*facts = (ScanFacts){.context = context,
						 .scan = scan,
						 .leaf = leaf_profile(context->profiles, relation),
						 .has_filter = scan->plan.qual != NIL};
	table_close(relation, NoLock);
	if (IsA(scan, BitmapHeapScan))
	{
		facts->type = SCAN_BITMAP;
		add_bitmap_searches(facts, outerPlan(scan));
		facts->quals = with_values(facts, ((BitmapHeapScan *) scan)->bitmapqualorig, NULL);
		if (list_length(facts->searches) == 1)
			search = linitial(facts->searches);
	}
	else if (!IsA(scan, SeqScan))
	{
		const IndexScan *plain_scan = (IndexScan *) scan;
		const IndexOnlyScan *only = (IndexOnlyScan *) scan;

		facts->type = IsA(scan, IndexScan) ? SCAN_INDEX : SCAN_INDEX_ONLY;
		search = IsA(scan, IndexScan) ? search_of(facts, plain_scan->indexid, plain_scan->indexqual)
									  : search_of(facts, only->indexid, only->indexqual);
		facts->searches = list_make1((void *) search);
		facts->walked = search;
	}
	if (search != NULL)
		facts->quals = search->quals;

	List *quals = list_concat_copy(
		facts->quals, with_values(facts, scan->plan.qual, search ? search->info : NULL));

	foreach_ptr (Node, clause, quals)
		if (!contain_subplans(clause))
			plain = lappend(plain, clause);
	facts->fetched = matches_of(facts, facts->quals);
	facts->passing = facts->has_filter ? matches_of(facts, quals) : facts->fetched;

	Matches before_subplans =
		list_length(plain) < list_length(quals) ? matches_of(facts, plain) : facts->passing;

	facts->before_subplans = share_of(&before_subplans);
	apply_recorded_share(facts, quals);
	return facts;
}

/* That it returns in one whole loop. */
double
scan_rows(const ScanFacts *facts)
{
	return facts->leaf->size.rows * Min(share_of(&facts->passing), share_of(&facts->fetched));
}

/* The executor tests a filter's subplans last. */
double
scan_rows_before_subplans(const ScanFacts *facts)
{
	return Max(facts->leaf->size.rows * facts->before_subplans, scan_rows(facts));
}

/* The sample in the order in which the scan meets its rows; NULL if that is not known. */
const SampleOrder *
order_of(const ScanFacts *facts)
{
	const IndexSearch *search = facts->walked;
	WalkKey keys[INDEX_MAX_KEYS];
	int nkeys = 0;

	if (search != NULL && search->info->sortopfamily == NULL)
		return NULL;
	for (int k = search ? search->fixed_keys : 0; search && k < search->info->nkeycolumns; k++)
	{
		const IndexOptInfo *info = search->info;
		bool backwards = ScanDirectionIsBackward(
			facts->type == SCAN_INDEX ? ((IndexScan *) facts->scan)->indexorderdir
									  : ((IndexOnlyScan *) facts->scan)->indexorderdir);
		int16 strategy =
			info->reverse_sort[k] != backwards ? BTGreaterStrategyNumber : BTLessStrategyNumber;

		keys[nkeys++] = (WalkKey){
			(Expr *) on_table((Node *) list_nth_node(TargetEntry, info->indextlist, k)->expr, info),
			get_opfamily_member(info->sortopfamily[k], info->opcintype[k], info->opcintype[k],
								strategy),
			info->indexcollations[k], info->nulls_first[k] != backwards};
	}

	Relation relation = open_leaf(facts);
	const SampleOrder *order = sample_order(facts->leaf, relation, keys, nkeys);

	table_close(relation, NoLock);
	return order;
}
