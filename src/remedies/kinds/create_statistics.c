/* CREATE STATISTICS, for columns whose values go together, so that more rows pass than expected. */
#include "remedies/kinds/kinds.h"

#include "access/table.h"
#include "commands/defrem.h"
#include "statistics/statistics.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

/* An estimate that is too low by less than this is not worth correcting. */
#define LEAST_CORRECTION 4.0

/* A combination of values that so many rows have is in the list of the commonest. */
#define COMMON_SHARE 0.015

/* The share of the table that a recorded scan with these columns' quals kept; else 0. */
static double
recorded_share(const Inquiry *inquiry, const LeafHealth *leaf, const Strings *columns)
{
	const Statement *statement = inquiry->statement;

	for (const TableScan *scan = statement->scans; scan < statement->scans + statement->nscans;
		 scan++)
	{
		int fixed = 0;

		for (const Qual *qual = scan->quals; qual < scan->quals + scan->nquals; qual++)
			fixed += qual->join == 0 && qual->source != SOURCE_JOIN && qual->key.name != NULL &&
					 strings_have(columns, qual->key.name);
		if (fixed >= columns->count && scan->counts.loops > 0 && scan_is_of(scan, leaf->relid))
			return (double) scan->counts.rows_passed / (double) scan->counts.loops /
				   leaf->profile->size.rows;
	}
	return 0;
}

/*
 * By how much statistics on the columns would raise the estimate.  They know a common
 * combination of values, or else that one column decides the others, and no other link.
 */
static double
correction(const Inquiry *inquiry, const LeafHealth *leaf, List *quals, const Strings *columns,
		   bool *common)
{
	Relation table = table_open(leaf->relid, AccessShareLock);
	Matches matches = leaf_matches(leaf->profile, table, quals);
	double expected = leaf_selectivity(table, quals);
	double found =
		Max(recorded_share(inquiry, leaf, columns), matches.hits > 0 ? matches.share : 0);
	double rarest = 1;

	foreach_ptr (Node, qual, quals)
		rarest = Min(rarest, leaf_selectivity(table, list_make1(qual)));
	table_close(table, NoLock);
	*common = found >= COMMON_SHARE;
	return expected > 0 && (*common || 2 * found >= rarest) ? Min(found, rarest) / expected : 1;
}

/* Given a list of common values, the planner ignores dependencies even for values that it lacks. */
static List *
commands_for(Oid relid, const Strings *columns, bool common)
{
	const char *keys = quote_name(NULL, columns->items[0]);
	const char *words = columns->items[0];
	const char *name = NULL;

	for (int c = 1; c < columns->count; c++)
	{
		keys = psprintf("%s, %s", keys, quote_name(NULL, columns->items[c]));
		words = psprintf("%s_%s", words, columns->items[c]);
	}
	for (int attempt = 0;
		 name == NULL || SearchSysCacheExists2(STATEXTNAMENSP, CStringGetDatum(name),
											   ObjectIdGetDatum(get_rel_namespace(relid)));
		 attempt++)
		name = makeObjectName(get_rel_name(relid), words,
							  attempt > 0 ? psprintf("stat%d", attempt) : "stat");
	return list_make2(psprintf("CREATE STATISTICS %s (%s) ON %s FROM %s",
							   quote_name(get_namespace_name(get_rel_namespace(relid)), name),
							   common ? "mcv" : "dependencies", keys, qualified_name(relid)),
					  psprintf("ANALYZE %s", qualified_name(relid)));
}

/* For one mention of a table without partitions.  NULL if its quals are judged well enough. */
static RemedyChange *
change_for(const Inquiry *inquiry, const LeafHealth *leaf, const Query *query, int varno)
{
	RemedyChange *change = change_make(leaf->relid, NULL);
	Strings columns = {0};
	bool common;
	List *quals = NIL;

	foreach_ptr (const Condition, condition, inquiry->parsed.conditions)
	{
		ColumnQual qual = column_qual(&inquiry->parsed, condition);

		if (condition->query != query || qual.column == NULL || qual.column->varno != varno ||
			qual.strategy != BTEqualStrategyNumber || columns.count == STATS_MAX_DIMENSIONS)
			continue;
		strings_add(&columns, get_attname(leaf->relid, qual.column->varattno, false));
		change->columns = bms_add_member(change->columns, qual.column->varattno);
		quals = lappend(quals, qual.expression);
	}
	if (columns.count < 2)
		return NULL;
	change->factor = correction(inquiry, leaf, quals, &columns, &common);
	if (change->factor < LEAST_CORRECTION)
		return NULL;
	change->reason =
		psprintf("the planner takes %d columns of %s to be unrelated, and expects about %s times "
				 "too few rows",
				 columns.count, qualified_name(leaf->relid), format_count(change->factor));
	change->commands = commands_for(leaf->relid, &columns, common);
	return change;
}

static List *
propose(const Inquiry *inquiry)
{
	List *changes = NIL;

	foreach_ptr (const TableHealth, health, inquiry->tables)
	{
		const LeafHealth *leaf = list_length(health->leaves) == 1 ? linitial(health->leaves) : NULL;
		RemedyChange *change = NULL;

		/* Without statistics of single columns, the planner would misjudge the rows anyway. */
		foreach_ptr (Query, each,
					 leaf && leaf->relid == health->relid && !leaf->lacks_statistics
						 ? inquiry->parsed.queries
						 : NIL)
			foreach_node (RangeTblEntry, item, each->rtable)
				if (change == NULL && item->relid == health->relid)
					change = change_for(inquiry, leaf, each, foreach_current_index(item) + 1);
		if (change != NULL)
			changes = lappend(changes, change);
	}
	return changes;
}

const RemedyKind create_statistics_remedy = {"create_statistics", EFFECT_TRANSACTIONAL, propose};
