/*
 * Shows hypothetical indexes to the planner through its hooks.
 *
 * The hooks are in place only during our own call.  A function that the
 * planner runs meanwhile may plan and run statements, and cache their plans;
 * those must see only real indexes, so the hooks answer just for our query.
 */
#include "hypothetical/index.h"

#include <math.h>

#include "access/amapi.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/partition.h"
#include "catalog/pg_am.h"
#include "catalog/pg_index.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
#include "tcop/tcopprot.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"
#include "utils/snapmgr.h"

#include "base/scratch.h"
#include "hypothetical/on_shard.h"
#include "profile/planner_hooks.h"
#include "search/index_cost.h"

/* Below the first object that a user can make, and above any that initdb does. */
#define LAST_HYPO_OID (FirstNormalObjectId - 1)
#define MAX_HYPO_INDEXES 256

/* A table as the planner saw it, with its real and hypothetical indexes. */
typedef struct PlannedTable
{
	Oid relid;
	List *indexes; /* IndexOptInfo; the RelOptInfo is freed if its join is removed */
} PlannedTable;

typedef struct HypoState
{
	ParamListInfo parameters; /* tells our planning from any inside it; the query may be copied */
	HypoPlan plan;
	const List *hidden;
	Bitmapset *scanned; /* range table entries */
	build_simple_rel_hook_type next_info;
	get_index_stats_hook_type next_statistics;
	explain_get_index_name_hook_type next_name;
} HypoState;

static HypoState *now = NULL;

/* Folds constants as the relation cache would, so the caller is a role that trusts the index. */
HypoIndex *
hypo_index_make(const TableProfile *table, const IndexParts *parts, const IndexDef *index)
{
	HypoIndex *hypo = palloc(sizeof(HypoIndex));
	Scratch scratch = scratch_begin();
	Node *columns = eval_const_expressions(NULL, (Node *) parts->columns);
	Expr *predicate =
		canonicalize_qual((Expr *) eval_const_expressions(NULL, (Node *) parts->predicate), false);

	fix_opfuncids((Node *) list_make2(columns, predicate));
	scratch_leave(scratch);
	*hypo = (HypoIndex){.relid = table->relid,
						.table = table,
						.name = index->name,
						.index = index,
						.parts = *parts};
	hypo->parts.columns = copyObject((List *) columns);
	hypo->parts.predicate = copyObject(predicate);
	scratch_end(scratch);
	for (int k = 0; k < index->nkeys; k++)
	{
		const KeyProfile *known = profile_find_key(table, &index->keys[k]);

		/* A column may have changed its type since, and the planner would not notice. */
		bool fits = known->statistics_type == exprType(list_nth(hypo->parts.columns, k));

		hypo->statistics = lappend(hypo->statistics, fits ? known->statistics : NULL);
	}
	hypo->bytes_per_row = index_bytes(&table->search, index) / Max(table->search.rows, 1);
	return hypo;
}

/* NULL if the index is a real one. */
HypoIndex *
hypo_plan_hypo_index(const HypoPlan *plan, Oid indexid)
{
	Oid number = LAST_HYPO_OID - indexid;

	return number < (Oid) list_length(plan->indexes) ? list_nth(plan->indexes, (int) number) : NULL;
}

/* What the planner knew of an index that the plan scans.  Partitions share a hypothetical OID. */
const IndexOptInfo *
hypo_plan_index(const HypoPlan *plan, Oid indexid, Oid relid)
{
	foreach_ptr (PlannedTable, each, plan->tables)
		foreach_ptr (IndexOptInfo, index, each->relid == relid ? each->indexes : NIL)
			if (index->indexoid == indexid)
				return index;
	elog(ERROR, "the planner did not report index %u", indexid);
}

/* Expressions on the indexed table, in terms of the one that is being planned. */
static List *
translate(List *expressions, Oid from, Oid to, Index varno)
{
	expressions = copyObject(expressions);
	if (from != to)
	{
		Relation root = table_open(from, AccessShareLock);
		Relation leaf = table_open(to, NoLock);

		expressions = map_partition_varattnos(expressions, SUBJECT_VARNO, leaf, root);
		table_close(leaf, NoLock);
		table_close(root, NoLock);
	}
	if (varno != SUBJECT_VARNO)
		ChangeVarNodes((Node *) expressions, SUBJECT_VARNO, (int) varno, 0);
	return expressions;
}

static void
set_columns(IndexOptInfo *info, const IndexParts *parts, List *columns)
{
	info->ncolumns = list_length(columns);
	info->nkeycolumns = parts->nkeys;
	info->indexkeys = palloc0(sizeof(int) * info->ncolumns);
	info->canreturn = palloc0(sizeof(bool) * info->ncolumns);
	info->indexcollations = palloc0(sizeof(Oid) * info->ncolumns);
	info->opfamily = palloc0(sizeof(Oid) * info->ncolumns);
	info->opcintype = palloc0(sizeof(Oid) * info->ncolumns);
	info->opclassoptions = palloc0(sizeof(bytea *) * info->ncolumns);
	if (parts->method == BTREE_AM_OID)
	{
		info->sortopfamily = info->opfamily;
		info->reverse_sort = palloc0(sizeof(bool) * info->ncolumns);
		info->nulls_first = palloc0(sizeof(bool) * info->ncolumns);
	}
	for (int i = 0; i < info->ncolumns; i++)
	{
		Expr *column = list_nth(columns, i);

		if (IsA(column, Var) && ((Var *) column)->varattno != 0)
			info->indexkeys[i] = ((Var *) column)->varattno;
		else
			info->indexprs = lappend(info->indexprs, column);
		info->indextlist =
			lappend(info->indextlist, makeTargetEntry(column, (AttrNumber) (i + 1), NULL, false));
		info->canreturn[i] = parts->method == BTREE_AM_OID;
		if (i >= parts->nkeys)
			continue;
		info->indexcollations[i] = parts->collations[i];
		info->opfamily[i] = get_opclass_family(parts->classes[i]);
		info->opcintype[i] = get_opclass_input_type(parts->classes[i]);
		if (parts->method == BTREE_AM_OID)
		{
			info->reverse_sort[i] = (parts->options[i] & INDOPTION_DESC) != 0;
			info->nulls_first[i] = (parts->options[i] & INDOPTION_NULLS_FIRST) != 0;
		}
	}
}

/* The planner's generic estimate, which knows only the index's size and its quals. */
static void
estimate_generically(PlannerInfo *root, IndexPath *path, double loops, Cost *startup, Cost *total,
					 Selectivity *selectivity, double *correlation, double *pages)
{
	GenericCosts costs = {0};

	genericcostestimate(root, path, loops, &costs);

	/* A method such as HNSW cannot return its rows without something to search for. */
	Cost penalty = path->indexclauses == NIL && path->indexorderbys == NIL ? disable_cost : 0;

	*startup = costs.indexStartupCost + penalty;
	*total = costs.indexTotalCost + penalty;
	*selectivity = costs.indexSelectivity;
	*correlation = costs.indexCorrelation;
	*pages = costs.numIndexPages;
}

static IndexOptInfo *
show(const HypoIndex *hypo, Oid indexid, Oid relid, RelOptInfo *table)
{
	const IndexParts *parts = &hypo->parts;
	const IndexAmRoutine *method = GetIndexAmRoutineByAmId(parts->method, false);
	IndexOptInfo *info = makeNode(IndexOptInfo);

	info->indexoid = indexid;
	info->reltablespace = table->reltablespace;
	info->rel = table;
	info->relam = parts->method;
	info->tuples = ceil(table->tuples * index_share_of_rows(hypo->index));
	info->pages = (BlockNumber) Max(ceil(table->tuples * hypo->bytes_per_row / BLCKSZ), 2);
	info->tree_height =
		parts->method == BTREE_AM_OID ? (int) ceil(log(info->pages - 1.0) / log(INNER_FANOUT)) : -1;
	info->unique = parts->unique;
	info->immediate = true;
	info->hypothetical = true;

	/* Only the server's own methods are known not to open a hypothetical index to cost it. */
	info->amcostestimate =
		parts->method < FirstNormalObjectId ? method->amcostestimate : estimate_generically;
	info->amcanorderbyop = method->amcanorderbyop;
	info->amoptionalkey = method->amoptionalkey;
	info->amsearcharray = method->amsearcharray;
	info->amsearchnulls = method->amsearchnulls;
	info->amcanparallel = method->amcanparallel;
	info->amhasgettuple = method->amgettuple != NULL;
	info->amhasgetbitmap = method->amgetbitmap != NULL;
	info->amcanmarkpos = method->ammarkpos != NULL;
	set_columns(info, parts, translate(parts->columns, hypo->relid, relid, table->relid));
	info->indpred =
		translate(make_ands_implicit(parts->predicate), hypo->relid, relid, table->relid);
	return info;
}

static void
add_indexes(SIMPLE_REL_PARAMETERS)
{
	Oid relid = simple_rel_table(root, table);

	if (now->next_info != NULL)
		now->next_info(SIMPLE_REL_ARGUMENTS);
	if (!OidIsValid(relid) || root->glob->boundParams != now->parameters ||
		!RELKIND_HAS_STORAGE(get_rel_relkind(relid)))
		return;

	List *ancestors = get_rel_relispartition(relid) ? get_partition_ancestors(relid) : NIL;
	Oid family = family_root(relid);

	foreach_ptr (IndexOptInfo, index, now->hidden != NIL ? list_copy(table->indexlist) : NIL)
		if (list_member_oid(now->hidden, whole_of(index->indexoid)))
			table->indexlist = list_delete_ptr(table->indexlist, index);
	foreach_ptr (const HypoIndex, hypo, now->plan.indexes)
	{
		if (hypo->relid != relid && !list_member_oid(ancestors, hypo->relid) &&
			hypo->relid != family)
			continue;

		/* The newest index comes first, as it will once it is real. */
		table->indexlist =
			lcons(show(hypo, LAST_HYPO_OID - foreach_current_index(hypo), relid, table),
				  table->indexlist);
	}

	PlannedTable *planned = palloc(sizeof(PlannedTable));

	*planned = (PlannedTable){relid, list_copy(table->indexlist)};
	now->plan.tables = lappend(now->plan.tables, planned);
}

/* ANALYZE will give the real index's expressions statistics.  A partial index's are ignored. */
static bool
give_statistics(PlannerInfo *root, Oid indexid, AttrNumber column, VariableStatData *data)
{
	const HypoIndex *hypo = hypo_plan_hypo_index(&now->plan, indexid);

	if (hypo == NULL)
		return now->next_statistics != NULL && now->next_statistics(root, indexid, column, data);

	HeapTuple statistics = list_nth(hypo->statistics, column - 1);

	if (statistics != NULL && hypo->parts.predicate == NULL)
	{
		data->statsTuple = heap_copytuple(statistics);
		data->freefunc = heap_freetuple;
		data->acl_ok = table_is_readable(hypo->table);
	}
	return true;
}

static const char *
give_name(Oid indexid)
{
	const HypoIndex *hypo = hypo_plan_hypo_index(&now->plan, indexid);

	if (hypo != NULL)
		return hypo->name;
	return now->next_name != NULL ? now->next_name(indexid) : NULL;
}

static void
begin(HypoState *hypo_state, ParamListInfo parameters, List *indexes)
{
	if (now != NULL)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot ask for advice while a statement is being planned for advice"));
	profile_hooks_begin();
	*hypo_state = (HypoState){.parameters = parameters,
							  .plan.indexes = list_truncate(list_copy(indexes), MAX_HYPO_INDEXES),
							  .next_info = build_simple_rel_hook,
							  .next_statistics = get_index_stats_hook,
							  .next_name = explain_get_index_name_hook};
	now = hypo_state;
	build_simple_rel_hook = add_indexes;
	get_index_stats_hook = give_statistics;
	explain_get_index_name_hook = give_name;
}

static void
end(void)
{
	build_simple_rel_hook = now->next_info;
	get_index_stats_hook = now->next_statistics;
	explain_get_index_name_hook = now->next_name;
	now = NULL;
	profile_hooks_end();
}

static void note_uses(const Plan *plan);

static void
note_uses_in(const List *plans)
{
	foreach_ptr (const Plan, plan, plans)
		note_uses(plan);
}

static void
note_use(Oid indexid)
{
	HypoIndex *hypo = hypo_plan_hypo_index(&now->plan, indexid);

	if (hypo != NULL)
		hypo->used = true;
	else
		foreach_ptr (HypoIndex, each, now->plan.indexes)
			if (OidIsValid(each->real))
				each->used |= each->real == whole_of(indexid);
}

static void
note_uses(const Plan *plan)
{
	if (plan == NULL)
		return;
	check_stack_depth();
	if (IsA(plan, SeqScan) || IsA(plan, IndexScan) || IsA(plan, IndexOnlyScan) ||
		IsA(plan, BitmapHeapScan))
		now->scanned = bms_add_member(now->scanned, (int) ((Scan *) plan)->scanrelid);
	if (IsA(plan, IndexScan))
		note_use(((IndexScan *) plan)->indexid);
	else if (IsA(plan, IndexOnlyScan))
		note_use(((IndexOnlyScan *) plan)->indexid);
	else if (IsA(plan, BitmapIndexScan))
		note_use(((BitmapIndexScan *) plan)->indexid);
	else if (IsA(plan, Append))
		note_uses_in(((Append *) plan)->appendplans);
	else if (IsA(plan, MergeAppend))
		note_uses_in(((MergeAppend *) plan)->mergeplans);
	else if (IsA(plan, BitmapAnd))
		note_uses_in(((BitmapAnd *) plan)->bitmapplans);
	else if (IsA(plan, BitmapOr))
		note_uses_in(((BitmapOr *) plan)->bitmapplans);
	else if (IsA(plan, CustomScan))
		note_uses_in(((CustomScan *) plan)->custom_plans);
	else if (IsA(plan, SubqueryScan))
		note_uses(((SubqueryScan *) plan)->subplan);
	note_uses(plan->lefttree);
	note_uses(plan->righttree);
}

static void
note_provable(const PlannedTable *table)
{
	foreach_node (IndexOptInfo, info, table->indexes)
	{
		HypoIndex *hypo = hypo_plan_hypo_index(&now->plan, info->indexoid);

		if (hypo != NULL)
			hypo->provable |= info->predOK;
	}
}

/* An example's values can prune the table away, and then the plan says nothing of its indexes. */
static void
note_tables(const PlannedStmt *plan)
{
	Oid last = InvalidOid;

	for (int entry = -1; (entry = bms_next_member(now->scanned, entry)) >= 0;)
	{
		Oid relid = rt_fetch(entry, plan->rtable)->relid;
		Oid root = whole_of(relid);

		foreach_ptr (HypoIndex, each, root != last ? now->plan.indexes : NIL)
			each->table_scanned |= each->relid == root || each->relid == family_root(root);
		last = root;
	}
}

/* Adds to each index what the plan says of it.  "hidden" has the OIDs of real ones to leave out. */
HypoPlan
hypo_plan(Query *query, const char *text, int cursor_options, ParamListInfo parameters,
		  List *indexes, const List *hidden)
{
	HypoState state;

	begin(&state, parameters ? parameters : makeParamList(0), indexes);
	state.hidden = hidden;
	PG_TRY();
	{
		state.plan.stmt = reads_shard_profiles(query)
							  ? plan_on_shard(query, text, cursor_options, state.parameters)
							  : pg_plan_query(query, text, cursor_options, state.parameters, NULL);
		note_uses(state.plan.stmt->planTree);
		note_uses_in(state.plan.stmt->subplans);
		note_tables(state.plan.stmt);
		foreach_ptr (PlannedTable, table, state.plan.tables)
			note_provable(table);
	}
	PG_FINALLY();
	{
		end();
	}
	PG_END_TRY();
	return state.plan;
}

/* Checks the privileges that the plan needs, and runs none of it. */
QueryDesc *
start_for_explain(PlannedStmt *plan, const char *text, ParamListInfo parameters)
{
	QueryDesc *query = CreateQueryDesc(plan, text, GetActiveSnapshot(), InvalidSnapshot,
									   None_Receiver, parameters, NULL, 0);

	ExecutorStart(query, EXEC_FLAG_EXPLAIN_ONLY);
	return query;
}

/* Prints the plan, with the names of its hypothetical indexes. */
void
hypo_explain(const HypoPlan *plan, const char *text, ParamListInfo parameters, ExplainState *state)
{
	QueryDesc *query = start_for_explain(plan->stmt, text, parameters);
	HypoState hypo_state;

	begin(&hypo_state, NULL, plan->indexes);
	PG_TRY();
	{
		ExplainPrintPlan(state, query);
	}
	PG_FINALLY();
	{
		end();
	}
	PG_END_TRY();
	ExecutorEnd(query);
	FreeQueryDesc(query);
}
