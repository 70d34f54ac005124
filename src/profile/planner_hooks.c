/*
 * Gives the planner the source's sizes and statistics, through its hooks.
 *
 * The hooks are in place only during our own planning and estimating, and only if
 * profiles are in use.  Extended statistics have no hook, and so do not travel.
 */
#include "profile/planner_hooks.h"

#include <math.h>

#include "access/htup_details.h"
#include "catalog/index.h"
#include "catalog/pg_am.h"
#include "catalog/pg_statistic.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "families/family.h"
#include "profile/imported.h"
#include "profile/leaf.h"

/* Of any page of a B-tree whose size or height the profile does not give. */
#define USUAL_ENTRIES 300.0

static int depth = 0;
static bool installed = false;
static build_simple_rel_hook_type next_info;
static get_relation_stats_hook_type next_relation_statistics;
static get_index_stats_hook_type next_index_statistics;
static get_attavgwidth_hook_type next_width;

/* An index that only the copy has is given the size that it might have in the source. */
static void
size_index(IndexOptInfo *index, double table_tuples)
{
	const RelationProfile *profile = imported_profile(index->indexoid);
	double pages = profile != NULL ? profile->pages : 2 + table_tuples / USUAL_ENTRIES;

	index->pages = (BlockNumber) clamp(pages, 1, MaxBlockNumber);
	index->tuples = table_tuples;
	index->hypothetical = true; /* so the planner reads neither its metapage nor its extremes */

	/* As in estimate_rel_size, the metapage holds no entries. */
	if (index->indpred != NIL && profile != NULL && profile->reltuples >= 0)
		index->tuples =
			Min(rint(profile->reltuples * (index->pages - 1) / Max(profile->relpages - 1, 1)),
				table_tuples);
	if (index->relam != BTREE_AM_OID)
		return;
	if (profile != NULL && profile->tree_height > 0)
		index->tree_height = profile->tree_height;
	else
		index->tree_height = (int) ceil(log(Max(index->pages - 1, 1)) / log(USUAL_ENTRIES));
}

static void
give_size(SIMPLE_REL_PARAMETERS)
{
	Oid relid = simple_rel_table(root, table);
	const RelationProfile *profile = OidIsValid(relid) ? imported_profile(relid) : NULL;

	if (profile != NULL && RELKIND_HAS_STORAGE(get_rel_relkind(relid)))
	{
		PlannerSize size = imported_size(relid, profile);

		table->pages = size.pages;
		table->tuples = size.tuples;
		table->allvisfrac = size.visible;
		foreach_ptr (IndexOptInfo, info, table->indexlist)
			size_index(info, size.tuples);
	}
	if (next_info != NULL)
		next_info(SIMPLE_REL_ARGUMENTS);
}

/* The planner leaves it to the hook to say whether operators that can leak may see the values. */
static bool
give_column_statistics(PlannerInfo *root, RangeTblEntry *entry, AttrNumber column,
					   VariableStatData *data)
{
	if (entry->rtekind != RTE_RELATION || imported_profile(entry->relid) == NULL)
		return next_relation_statistics != NULL &&
			   next_relation_statistics(root, entry, column, data);
	data->statsTuple = imported_statistics(entry->relid, column, entry->inh, true);
	data->freefunc = heap_freetuple;
	data->acl_ok =
		data->statsTuple != NULL && entry->securityQuals == NIL &&
		(column_is_readable(entry->relid, column) || relation_is_readable(whole_of(entry->relid)));
	return true;
}

static bool
give_index_statistics(PlannerInfo *root, Oid indexid, AttrNumber column, VariableStatData *data)
{
	if (imported_profile(indexid) == NULL)
		return next_index_statistics != NULL && next_index_statistics(root, indexid, column, data);
	data->statsTuple = imported_statistics(indexid, column, false, true);
	data->freefunc = heap_freetuple;
	data->acl_ok = relation_is_readable(whole_of(IndexGetRelation(indexid, false)));
	return true;
}

static int32
give_width(Oid relid, AttrNumber column)
{
	if (imported_profile(relid) == NULL)
		return next_width != NULL ? next_width(relid, column) : 0;

	HeapTuple statistics = imported_statistics(relid, column, false, true);

	return statistics != NULL ? ((Form_pg_statistic) GETSTRUCT(statistics))->stawidth : 0;
}

/* Calls can nest.  Each needs its profile_hooks_end, also after an error. */
void
profile_hooks_begin(void)
{
	bool wanted = imported_are_used(); /* this can fail, so it comes first */

	if (depth++ > 0 || !wanted)
		return;
	installed = true;
	next_info = build_simple_rel_hook;
	next_relation_statistics = get_relation_stats_hook;
	next_index_statistics = get_index_stats_hook;
	next_width = get_attavgwidth_hook;
	build_simple_rel_hook = give_size;
	get_relation_stats_hook = give_column_statistics;
	get_index_stats_hook = give_index_statistics;
	get_attavgwidth_hook = give_width;
}

void
profile_hooks_end(void)
{
	Assert(depth > 0);
	if (--depth > 0 || !installed)
		return;
	installed = false;
	build_simple_rel_hook = next_info;
	get_relation_stats_hook = next_relation_statistics;
	get_index_stats_hook = next_index_statistics;
	get_attavgwidth_hook = next_width;
}
