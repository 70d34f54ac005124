/* ANALYZE, for statistics that are stale or missing: a table's, a parent's or an expression's. */
#include "remedies/kinds/kinds.h"

#include "access/table.h"
#include "nodes/makefuncs.h"
#include "utils/lsyscache.h"

#include "search/predict.h"

/* So small a share of changed rows counts, if the statistics misjudge a qual because of them. */
#define FEW_CHANGES 0.005

/* Rows on fewer pages of the sample say little. */
#define FEW_PAGES_HIT 3

/* Does the sample have far more rows for some qual than expected, and no more than have changed? */
static bool
is_misjudged(const Inquiry *inquiry, const LeafHealth *leaf)
{
	bool misjudged = false;

	foreach_ptr (const Condition, condition, inquiry->parsed.conditions)
	{
		ColumnQual qual = column_qual(&inquiry->parsed, condition);

		if (qual.column == NULL ||
			rt_fetch(qual.column->varno, condition->query->rtable)->relid != leaf->relid)
			continue;

		Relation table = table_open(leaf->relid, AccessShareLock);
		List *quals = make_ands_implicit((Expr *) qual.expression);
		Matches found = leaf_matches(leaf->profile, table, quals);

		misjudged |= found.hits * found.pages_per_row >= FEW_PAGES_HIT &&
					 found.share > MISJUDGED * leaf_selectivity(table, quals) &&
					 found.share * leaf->profile->size.rows <= MISJUDGED * leaf->changed_rows;
		table_close(table, NoLock);
	}
	return misjudged;
}

/* NULL if its statistics will do. */
static const char *
fault_of(const Inquiry *inquiry, const LeafHealth *leaf)
{
	const char *name = qualified_name(leaf->relid);

	if (leaf->lacks_statistics)
		return psprintf("%s has columns without statistics", name);
	if (leaf->stale || (leaf->changed_rows >= FEW_CHANGES * leaf->profile->size.rows &&
						is_misjudged(inquiry, leaf)))
		return psprintf("%s has changed much since it was analyzed", name);
	if (leaf->unanalyzed != NIL)
		return psprintf("the expression of index %s has no statistics",
						qualified_name(linitial_oid(leaf->unanalyzed)));
	return NULL;
}

/* The pages that the best of the table's other indexes would save, if that is beyond doubt. */
static double
saving_by_other_index(const Table *table, const Demand *demand)
{
	double pages = (double) demand->scan.counts.pages;
	double best = pages;

	for (const IndexDef *index = table->indexes; index < table->indexes + table->nindexes; index++)
		if (text_compare(index->name, demand->scan.index_name) != 0 &&
			strings_have(&demand->scan.indexes, index->name))
			best = Min(best, predict(demand, index, WHOLE_SCAN, MODE_ANY).pages);
	return UNCHECKED_GAIN * best <= pages ? pages - best : 0;
}

/* Without rows no statistics can be made, so an index that the planner passed over is predicted. */
static RemedyChange *
predicted(const Inquiry *inquiry, const RemedyChange *planned)
{
	const StatementInfo *info = inquiry->info;
	double saved = 0;

	for (const DemandRef *ref = info->demands; ref < info->demands + info->ndemands; ref++)
		if (ref->table->profile->relid == planned->table && !demand_at(ref)->at_risk)
			saved += saving_by_other_index(ref->table, demand_at(ref));

	RemedyChange *change = change_make(planned->table, planned->reason);

	change->commands = planned->commands;
	change->unplanned = true;
	change->pages = Max(inquiry->pages - saved / (double) Max(info->record->calls, 1), 1);
	return change;
}

static List *
propose(const Inquiry *inquiry)
{
	List *changes = NIL;

	foreach_ptr (const TableHealth, table, inquiry->tables)
	{
		RemedyChange *change = change_make(table->relid, NULL);
		bool sampled = false;

		change->upkeep = UPKEEP_ANALYZE;
		foreach_ptr (LeafHealth, health, table->leaves)
		{
			const char *fault = fault_of(inquiry, health);

			if (fault == NULL)
				continue;
			change->reason = fault;
			change->leaves = lappend(change->leaves, health);
			sampled |= health->profile->sample_pages > 0;
		}
		if (table->parent_lacks_statistics && table->leaves != NIL)
		{
			change->parent = table;
			change->reason = psprintf("%s has no statistics of its own, since autovacuum analyzes "
									  "only the tables below it",
									  qualified_name(table->relid));
		}
		if (change->reason == NULL)
			continue;

		/* ANALYZE goes on to a table's partitions, but not to its children by inheritance. */
		bool only_parent =
			change->parent != NULL &&
			(change->leaves == NIL || get_rel_relkind(table->relid) == RELKIND_PARTITIONED_TABLE);

		if (change->parent != NULL)
			change->commands = list_make1(psprintf("ANALYZE %s", qualified_name(table->relid)));
		if (!only_parent)
			change->commands =
				lappend(change->commands, psprintf("ANALYZE %s", leaves_sql(change->leaves)));
		changes = lappend(changes, change);
		if (change->leaves != NIL && !sampled)
			changes = lappend(changes, predicted(inquiry, change));
	}
	return changes;
}

const RemedyKind analyze_remedy = {"analyze", EFFECT_TRANSACTIONAL, propose};
