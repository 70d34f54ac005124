/*
 * Shows the planner the sizes and statistics that upkeep would leave, through its hooks.
 *
 * The hooks are in place only during one replan.  They come before those of an imported
 * profile, whose figures they start from.
 */
#include "remedies/suppose.h"

#include <math.h>

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/sysattr.h"
#include "access/table.h"
#include "catalog/index.h"
#include "catalog/pg_statistic.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/plancat.h"
#include "optimizer/restrictinfo.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "profile/analyze.h"
#include "profile/planner_hooks.h"

/* The planner asks for a column's statistics many times. */
typedef struct Fresh
{
	Oid relid;
	AttrNumber column;
	HeapTuple statistics;
} Fresh;

typedef struct Supposing
{
	const List *changes;
	MemoryContext memory;
	List *fresh;
	build_simple_rel_hook_type next_info;
	get_relation_stats_hook_type next_relation_statistics;
	get_index_stats_hook_type next_index_statistics;
	set_rel_pathlist_hook_type next_paths;
} Supposing;

static Supposing *now = NULL;

/* The leaf, if one of the changes does any of that upkeep to it; else NULL. */
const LeafHealth *
leaf_under(const List *changes, Oid relid, Upkeep upkeep)
{
	foreach_ptr (RemedyChange, each, changes)
		foreach_ptr (LeafHealth, health, each->upkeep & upkeep ? each->leaves : NIL)
			if (health->relid == relid)
				return health;
	return NULL;
}

/* Of a leaf that the changes vacuum, and perhaps rewrite. */
double
supposed_pages(const List *changes, const LeafHealth *leaf)
{
	return leaf_under(changes, leaf->relid, UPKEEP_REWRITE) ? leaf->packed_pages : leaf->kept_pages;
}

static void
give_sizes(SIMPLE_REL_PARAMETERS)
{
	Oid relid = simple_rel_table(root, table);
	const LeafHealth *counted = leaf_under(now->changes, relid, UPKEEP_ANALYZE | UPKEEP_VACUUM);
	const LeafHealth *vacuumed = leaf_under(now->changes, relid, UPKEEP_VACUUM);
	List *rebuilt = NIL;

	if (now->next_info != NULL)
		now->next_info(SIMPLE_REL_ARGUMENTS);
	if (!OidIsValid(relid))
		return;
	if (counted != NULL)
	{
		table->tuples = counted->profile->size.rows;
		table->allvisfrac = counted->profile->size.visible;
	}
	if (vacuumed != NULL)
		table->pages = (BlockNumber) supposed_pages(now->changes, vacuumed);
	foreach_ptr (RemedyChange, change, now->changes)
		rebuilt = list_concat(rebuilt, change->rebuilt);
	foreach_ptr (IndexOptInfo, index, table->indexlist)
	{
		if (index->indpred == NIL)
			index->tuples = table->tuples;
		foreach_ptr (BloatedIndex, each, rebuilt)
			if (each->indexid == index->indexoid)
				index->pages = (BlockNumber) each->packed_pages;
	}
}

/* What ANALYZE makes of the leaf's sample, for its own column or its index's; NULL without one. */
static HeapTuple
fresh_statistics(const LeafHealth *leaf, Oid relid, AttrNumber column, Expr *expression)
{
	foreach_ptr (Fresh, each, now->fresh)
		if (each->relid == relid && each->column == column)
			return heap_copytuple(each->statistics);

	Relation relation = table_open(leaf->relid, AccessShareLock);
	HeapTuple statistics = expression_statistics(leaf->profile, relation, expression);
	MemoryContext callers = MemoryContextSwitchTo(now->memory);
	Fresh *fresh = palloc(sizeof(Fresh));

	*fresh = (Fresh){relid, column, heap_copytuple(statistics)};
	now->fresh = lappend(now->fresh, fresh);
	MemoryContextSwitchTo(callers);
	table_close(relation, NoLock);
	return statistics;
}

static HeapTuple
leaf_statistics(Oid relid, AttrNumber column)
{
	const LeafHealth *leaf = leaf_under(now->changes, relid, UPKEEP_ANALYZE);

	if (leaf == NULL)
		return NULL;
	LockRelationOid(relid, AccessShareLock); /* the planner may have pruned it */
	return fresh_statistics(leaf, relid, column, column_expression(relid, column));
}

/* A parent has at least the values of its largest leaf, and they are taken to be as common. */
static HeapTuple
parent_statistics(const TableHealth *parent, AttrNumber column)
{
	const LeafHealth *largest = NULL;

	foreach_ptr (LeafHealth, health, parent->leaves)
		if (largest == NULL || health->profile->size.rows > largest->profile->size.rows)
			largest = health;
	Assert(largest != NULL);
	column = get_attnum(largest->relid, get_attname(parent->relid, column, false));

	HeapTuple statistics = leaf_statistics(largest->relid, column);

	if (statistics == NULL)
		statistics = column_statistics(largest->relid, column);

	Form_pg_statistic form = statistics ? (Form_pg_statistic) GETSTRUCT(statistics) : NULL;

	if (form != NULL && form->stadistinct < 0)
		form->stadistinct *= (float4) -largest->profile->size.rows;
	return statistics;
}

static bool
give_column_statistics(PlannerInfo *root, RangeTblEntry *entry, AttrNumber column,
					   VariableStatData *data)
{
	bool is_column = entry->rtekind == RTE_RELATION && column > 0;
	HeapTuple statistics = is_column && !entry->inh ? leaf_statistics(entry->relid, column) : NULL;

	foreach_ptr (RemedyChange, change, is_column && entry->inh ? now->changes : NIL)
	{
		const TableHealth *parent = change->parent;

		if (parent != NULL && parent->relid == entry->relid)
			statistics = parent_statistics(parent, column);
	}
	if (statistics == NULL)
		return now->next_relation_statistics != NULL &&
			   now->next_relation_statistics(root, entry, column, data);
	data->statsTuple = statistics;
	data->freefunc = heap_freetuple;
	data->acl_ok = entry->securityQuals == NIL && relation_is_readable(whole_of(entry->relid));
	return true;
}

static bool
give_index_statistics(PlannerInfo *root, Oid indexid, AttrNumber column, VariableStatData *data)
{
	const LeafHealth *leaf =
		leaf_under(now->changes, IndexGetRelation(indexid, true), UPKEEP_ANALYZE);
	HeapTuple statistics = NULL;

	if (leaf != NULL)
	{
		Relation index = index_open(indexid, AccessShareLock);
		int before = 0;

		for (int k = 0; k < column - 1; k++)
			before += index->rd_index->indkey.values[k] == 0;
		if (index->rd_index->indkey.values[column - 1] == 0 &&
			RelationGetIndexPredicate(index) == NIL)
			statistics = fresh_statistics(leaf, indexid, column,
										  list_nth(RelationGetIndexExpressions(index), before));
		index_close(index, NoLock);
	}
	if (statistics == NULL)
		return now->next_index_statistics != NULL &&
			   now->next_index_statistics(root, indexid, column, data);
	data->statsTuple = statistics;
	data->freefunc = heap_freetuple;
	data->acl_ok = relation_is_readable(leaf->profile->root);
	return true;
}

/* Are all the columns restricted here, with no statistics on them together yet? */
static bool
is_misjudged(const RelOptInfo *table, const Bitmapset *columns)
{
	Bitmapset *restricted = NULL;

	foreach_node (StatisticExtInfo, info, table->statlist)
		if (bms_is_subset(columns, info->keys))
			return false;
	pull_varattnos((Node *) extract_actual_clauses(table->baserestrictinfo, false), table->relid,
				   &restricted);
	for (int n = -1; (n = bms_next_member(columns, n)) >= 0;)
		if (!bms_is_member(n - FirstLowInvalidHeapAttributeNumber, restricted))
			return false;
	return true;
}

/* Extended statistics have no hook, so the rows of the finished paths are corrected. */
static void
give_rows(PlannerInfo *root, RelOptInfo *table, Index number, RangeTblEntry *entry)
{
	if (now->next_paths != NULL)
		now->next_paths(root, table, number, entry);
	foreach_ptr (const RemedyChange, change, now->changes)
	{
		if (change->columns == NULL || entry->relid != change->table || entry->inh ||
			IS_DUMMY_REL(table) || !is_misjudged(table, change->columns))
			continue;

		/* The planner has rounded its estimate up to a row. */
		double share = clauselist_selectivity(root, table->baserestrictinfo, 0, JOIN_INNER, NULL);
		double factor = clamp_row_est(table->tuples * Min(share * change->factor, 1)) / table->rows;

		table->rows *= factor;
		foreach_ptr (Path, each, list_concat_copy(table->pathlist, table->partial_pathlist))
			if (each->param_info == NULL)
				each->rows *= factor;
	}
}

/* The price reads the visible share from a leaf's profile. */
static void
set_visibility(const List *changes, bool vacuumed)
{
	foreach_ptr (const RemedyChange, change, changes)
		foreach_ptr (LeafHealth, health, change->upkeep & UPKEEP_VACUUM ? change->leaves : NIL)
			health->profile->size.visible = vacuumed ? 1 : health->visible;
}

/* Returns NULL, or why the statement could not be planned. */
const char *
replan_supposing(Replan *request, const List *changes)
{
	if (now != NULL)
		return "another statement is being planned for a remedy";

	const char *volatile failure = NULL;

	profile_hooks_begin();
	set_visibility(changes, true);

	Supposing supposing = {changes,
						   CurrentMemoryContext,
						   NIL,
						   build_simple_rel_hook,
						   get_relation_stats_hook,
						   get_index_stats_hook,
						   set_rel_pathlist_hook};

	now = &supposing;
	build_simple_rel_hook = give_sizes;
	get_relation_stats_hook = give_column_statistics;
	get_index_stats_hook = give_index_statistics;
	set_rel_pathlist_hook = give_rows;
	PG_TRY();
	{
		failure = replan(request);
	}
	PG_FINALLY();
	{
		build_simple_rel_hook = supposing.next_info;
		get_relation_stats_hook = supposing.next_relation_statistics;
		get_index_stats_hook = supposing.next_index_statistics;
		set_rel_pathlist_hook = supposing.next_paths;
		now = NULL;
		set_visibility(changes, false);
		profile_hooks_end();
	}
	PG_END_TRY();
	return failure;
}
