/*
 * Prices one scan of a plan, in pages touched and rows handled.
 *
 * The plan says which quals bound the walk through the index, which are tested
 * on its entries, and which stay a filter on the table's rows.  The sample says
 * how many rows pass each of those sets, and where they lie.  The planner's own
 * costs and row counts play no part.  docs/cost-model.md has the formulas.
 */
#include "hypothetical/scan_price.h"

#include <math.h>

#include "access/htup_details.h"
#include "access/stratnum.h"
#include "access/sysattr.h"
#include "access/table.h"
#include "catalog/pg_statistic.h"
#include "commands/defrem.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/array.h"
#include "utils/lsyscache.h"

#include "describe/keys.h"
#include "guard/guard.h"
#include "profile/imported.h"
#include "profile/statistics.h"
#include "profile/walk.h"
#include "search/constants.h"
#include "search/methods/method.h"

/* Sorting the sample is not worth it to place fewer fetches than this. */
#define FEW_FETCHES 10

/* A filter that passes less than this share of a walk's rows can leave long stretches without any.
 */
#define FEW_MATCHES 0.1

/* One index that a scan searches. */
typedef struct IndexSearch
{
	const IndexOptInfo *info;
	const IndexMethod *method;
	List *quals;     /* all that the index applies, with its predicate */
	Matches bounds;  /* the entries that are walked */
	double descents; /* one for each value of a list */
	int fixed_keys;  /* leading keys that have one value */
} IndexSearch;

struct ScanFacts
{
	const PriceContext *context;
	const Scan *scan;
	ScanType type;
	LeafProfile *leaf;
	List *searches;  /* IndexSearch */
	List *quals;     /* by which rows are fetched */
	Matches fetched; /* rows that the indexes lead to; all, in a sequential scan */
	Matches passing; /* those that the filter passes too */
	bool has_filter;
	double before_subplans; /* the share that reaches the filter's subplans */
};

static double
share_of(const Matches *matches)
{
	return matches->share * matches->other_share;
}

static Relation
open_leaf(const ScanFacts *facts)
{
	return table_open(facts->leaf->relid, NoLock); /* planning has locked it */
}

static Matches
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
	PlannerGlobal global = {.type = T_PlannerGlobal, .boundParams = folding->parameters};
	PlannerInfo root = {.type = T_PlannerInfo, .glob = &global};

	folding->qual = estimate_expression_value(&root, folding->qual);
}

/* The quals on the table, with their parameters' values, and those of calls such as now(). */
static List *
with_values(const ScanFacts *facts, const List *quals, const IndexOptInfo *index)
{
	List *result = NIL;
	ListCell *cell;

	foreach (cell, quals)
	{
		Folding folding = {facts->context->parameters, on_table(lfirst(cell), index)};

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

/* In an ordered index, a key's quals bound the walk only if every key before it has single values.
 */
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
	ListCell *cell;

	if (IsA(plan, BitmapIndexScan))
		facts->searches =
			lappend(facts->searches, search_of(facts, ((BitmapIndexScan *) plan)->indexid,
											   ((BitmapIndexScan *) plan)->indexqual));
	else
		foreach (cell, IsA(plan, BitmapAnd) ? ((BitmapAnd *) plan)->bitmapplans
											: ((BitmapOr *) plan)->bitmapplans)
			add_bitmap_searches(facts, lfirst(cell));
}

/* The columns that a recorded scan's own quals read, numbered as by pull_varattnos. */
static Bitmapset *
recorded_columns(const TableScan *scan, Oid relid, bool *joined)
{
	Bitmapset *columns = NULL;

	for (const Qual *qual = scan->quals; qual < scan->quals + scan->nquals; qual++)
	{
		bool plain = qual->key.name != NULL && !qual->key.is_expression;

		*joined |= qual->join == 0 && qual->source == SOURCE_JOIN;
		for (int c = 0; qual->join == 0 && c < (plain ? 1 : qual->key.columns.count); c++)
			columns = bms_add_member(
				columns, get_attnum(relid, plain ? qual->key.name : qual->key.columns.items[c]) -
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
		double passed = Max((double) counts->rows_passed, 0.5);
		bool joined = false;
		bool indexed = false;

		if (text_compare(scan->table, name) != 0 || counts->loops == 0 ||
			!bms_equal(recorded_columns(scan, facts->leaf->relid, &joined), columns))
			continue;
		for (int q = 0; q < scan->nquals; q++)
			indexed |= scan->quals[q].indexed;
		if (!indexed)
			return passed / Max((double) counts->rows_read, passed);
		if (2 * counts->finished >= counts->loops)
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
	ListCell *cell;

	if (facts->fetched.other_share == facts->passing.other_share)
	{
		foreach (cell, facts->searches)
			if (((IndexSearch *) lfirst(cell))->bounds.other_share == facts->fetched.other_share)
				((IndexSearch *) lfirst(cell))->bounds.other_share = other_share;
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
	ListCell *cell;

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
	}
	if (search != NULL)
		facts->quals = search->quals;

	List *quals = list_concat_copy(
		facts->quals, with_values(facts, scan->plan.qual, search ? search->info : NULL));

	foreach (cell, quals)
		if (!contain_subplans(lfirst(cell)))
			plain = lappend(plain, lfirst(cell));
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

double
scan_table_rows(const ScanFacts *facts)
{
	return facts->leaf->size.rows;
}

static bool
orders_by_distance(const Scan *scan)
{
	return (IsA(scan, IndexScan) && ((IndexScan *) scan)->indexorderby != NIL) ||
		   (IsA(scan, IndexOnlyScan) && ((IndexOnlyScan *) scan)->indexorderby != NIL);
}

/* The sample in the order in which the scan meets its rows; NULL if that is not known. */
static const SampleOrder *
order_of(const ScanFacts *facts)
{
	const IndexSearch *search = facts->searches != NIL ? linitial(facts->searches) : NULL;
	bool walks = search != NULL && facts->type != SCAN_BITMAP;
	WalkKey keys[INDEX_MAX_KEYS];
	int nkeys = 0;

	if (walks && search->info->sortopfamily == NULL)
		return NULL;
	for (int k = walks ? search->fixed_keys : 0; walks && k < search->info->nkeycolumns; k++)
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

/*
 * Does it walk a new index for the first few matches of a filter, in a table that we know only
 * from a profile?  Nothing then shows how far off they lie, or how scattered the rows on the way
 * are.  That is how a new index most often does harm, so we expect half the walk, at a page a row.
 */
static bool
walks_blind(const ScanFacts *facts, RowsWanted wanted)
{
	const IndexSearch *search = facts->searches != NIL ? linitial(facts->searches) : NULL;

	return search != NULL && facts->type != SCAN_BITMAP && !isinf(wanted.rows) &&
		   share_of(&facts->passing) < FEW_MATCHES * share_of(&search->bounds) &&
		   imported_profile(facts->leaf->relid) != NULL &&
		   hypo_plan_hypo_index(facts->context->plan, search->info->indexoid) != NULL;
}

/* The share of a whole loop that the scan runs before it has the rows that are wanted. */
static double
share_run(const ScanFacts *facts, RowsWanted wanted)
{
	double even = wanted.rows / scan_rows(facts);

	if (even >= 1)
		return 1;
	if (walks_blind(facts, wanted))
		return Max(even, 0.5);

	const IndexSearch *search = facts->searches != NIL ? linitial(facts->searches) : NULL;
	const Matches *bounds =
		search && facts->type != SCAN_BITMAP ? &search->bounds : &facts->fetched;
	bool skips_rows = facts->passing.share < bounds->share;

	/* With a bound that the sample cannot test, its rows are not those of the walk. */
	if ((!skips_rows && wanted.tie_keys == 0) || bounds->other_share < 1)
		return even;

	const SampleOrder *order = order_of(facts);
	double walked =
		order ? share_walked_to(order, bounds, &facts->passing, even, wanted.tie_keys) : -1;

	return walked >= 0 ? walked : even;
}

/* How nearly the rows with one value of an untested key lie together, from 0 to 1. */
static double
clustering_of(const ScanFacts *facts)
{
	const IndexSearch *search = linitial(facts->searches);
	double most = 0;

	for (int k = 0; k < Min(search->fixed_keys + 1, search->info->nkeycolumns); k++)
		if (search->info->indexkeys[k] > 0 && (k == 0 || k < search->fixed_keys))
		{
			HeapTuple statistics =
				column_statistics(facts->leaf->relid, (AttrNumber) search->info->indexkeys[k]);

			/* A column with one value, as a partition's key often has, is always in order. */
			if (statistics != NULL && ((Form_pg_statistic) GETSTRUCT(statistics))->stadistinct != 1)
				most = Max(most, statistics_correlation(statistics));
		}
	return most * most;
}

/* The table pages that hold the rows which the indexes lead to, each counted once. */
static double
pages_holding(const ScanFacts *facts)
{
	const LeafSize *size = &facts->leaf->size;
	const Matches *fetched = &facts->fetched;
	double rows = size->rows * share_of(fetched);
	double packed = Min(rows, rows * size->pages / size->rows + 1);
	double tested = clamp(size->rows * fetched->share * fetched->pages_per_row, packed,
						  Max(size->pages, packed));

	if (fetched->other_share >= 1)
		return tested;

	/* The other quals pick rows at random from those pages, unless their key is clustered. */
	double scattered = -tested * expm1(-rows / tested);
	double clustering = clustering_of(facts);

	return clustering * packed + (1 - clustering) * Max(scattered, packed);
}

/*
 * An index of page ranges keeps each range's lowest and highest value.  It leads
 * to a range if each of its quals could pass there, even on different rows.
 */
static double
pages_in_ranges(const ScanFacts *facts, const IndexSearch *search)
{
	const LeafSize *size = &facts->leaf->size;
	const Sample *sample = facts->fetched.sample;
	int range = search->method->pages_per_range;
	double clustering = clustering_of(facts);
	double pages = size->pages * (1 - clustering * (1 - share_of(&facts->fetched)));
	List *each = NIL;
	int ranges = 0;
	int found = 0;
	ListCell *cell;

	if (sample == NULL || facts->fetched.other_share < 1 || search->fixed_keys > 0)
		return Min(pages + range, size->pages);
	foreach (cell, search->quals)
		each = lappend(each, matches_of(facts, list_make1(lfirst(cell))).rows);
	for (int first = 0, end = 0; first < sample->nrows; first = end, ranges++)
	{
		bool could_pass = true;

		while (end < sample->nrows && sample->pages[end] / range == sample->pages[first] / range)
			end++;
		foreach (cell, each)
		{
			int r = first;

			while (r < end && !row_bit(lfirst(cell), r))
				r++;
			could_pass &= r < end;
		}
		found += could_pass;
	}
	return Min(Max(size->pages * found / ranges, pages_holding(facts) + range), size->pages);
}

static double
index_pages(const ScanFacts *facts, const IndexSearch *search, double share)
{
	const IndexMethod *method =
		search->method->known ? search->method : index_method_named(DEFAULT_METHOD);
	IndexSize size = {Max(search->info->pages, 1), Max(search->info->tuples, 1)};
	double entries = facts->leaf->size.rows * Max(share_of(&search->bounds), 0) * share;

	if (method->share_always_read != NULL)
		size.always_read =
			size.pages * method->share_always_read(family_name(search->info->opfamily[0]));
	if (orders_by_distance(facts->scan) && method->nearest_pages != NULL)
		return method->nearest_pages(size, entries);
	return method->search_pages(size, Max(search->descents * share, 1), entries);
}

/* An index scan touches a page again whenever it comes back to it from another. */
static double
pages_fetched_in_order(const ScanFacts *facts, double share, RowsWanted wanted)
{
	double fetches = share * facts->leaf->size.rows * share_of(&facts->fetched);
	const IndexSearch *search = linitial(facts->searches);
	double once = pages_holding(facts) / (facts->leaf->size.rows * share_of(&facts->fetched));

	/* Entries with equal keys are in the table's order. */
	if (search->fixed_keys == search->info->nkeycolumns)
		return Max(fetches * once, Min(fetches, 1));
	if (walks_blind(facts, wanted))
		return fetches;

	const SampleOrder *order =
		fetches * wanted.loops > FEW_FETCHES && facts->fetched.other_share >= 1 ? order_of(facts)
																				: NULL;
	double changes = order ? page_changes_per_row(order, &facts->fetched, share) : -1;

	if (changes < 0)
	{
		int key = search->info->indexkeys[search->fixed_keys];
		double correlation =
			key > 0 && search->method->can_order
				? statistics_correlation(column_statistics(facts->leaf->relid, (AttrNumber) key))
				: 0;

		changes = 1 - correlation * correlation * (1 - once);
	}
	return Max(fetches * changes, Min(fetches, 1));
}

ScanPrice
scan_price(const ScanFacts *facts, RowsWanted wanted)
{
	const LeafSize *size = &facts->leaf->size;
	const IndexSearch *first = facts->searches != NIL ? linitial(facts->searches) : NULL;
	double share = share_run(facts, wanted);
	ScanPrice price = {.table = facts->leaf->root,
					   .leaf = facts->leaf->relid,
					   .type = facts->type,
					   .loops = wanted.loops,
					   .rows = share * size->rows * share_of(&facts->fetched)};
	ListCell *cell;

	Assert((first == NULL) == (facts->type == SCAN_SEQUENTIAL));
	if (first == NULL)
		price.pages = Max(share * size->pages, Min(size->pages, 1));
	else if (first->method->pages_per_range > 0)
	{
		price.pages = share * pages_in_ranges(facts, first);
		price.rows = price.pages * size->rows / Max(size->pages, 1);
	}
	else if (facts->type == SCAN_BITMAP)
		price.pages = share * pages_holding(facts);
	else if (facts->type == SCAN_INDEX || size->visible < 1)
		price.pages = pages_fetched_in_order(facts, share, wanted) *
					  (facts->type == SCAN_INDEX ? 1 : 1 - size->visible);

	double entries = 0;

	foreach (cell, facts->searches)
	{
		const IndexSearch *search = lfirst(cell);
		HypoIndex *hypo = hypo_plan_hypo_index(facts->context->plan, search->info->indexoid);

		/* A bitmap is built whole, however few of its rows are then wanted. */
		double walked = facts->type == SCAN_BITMAP ? 1 : share;

		price.pages += index_pages(facts, search, walked);
		entries += walked * size->rows * share_of(&search->bounds);
		if (hypo != NULL)
			price.hypo_indexes = list_append_unique_ptr(price.hypo_indexes, hypo);
		if (search == first && hypo == NULL)
			price.index_name = get_rel_name(partition_root(search->info->indexoid));
	}
	price.pages *= wanted.loops;
	price.rows = wanted.loops * Max(price.rows, entries);
	return price;
}
