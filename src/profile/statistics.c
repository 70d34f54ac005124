/* Reads the planner's statistics and settings, and has it estimate quals from them. */
#include "profile/statistics.h"

#include <math.h>

#include "access/htup_details.h"
#include "catalog/pg_statistic.h"
#include "commands/vacuum.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "postmaster/autovacuum.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"
#include "utils/syscache.h"

#include "describe/keys.h"
#include "families/family.h"
#include "profile/imported.h"
#include "profile/planner_hooks.h"

PageCosts
page_costs(void)
{
	return (PageCosts){seq_page_cost, random_page_cost};
}

/* A copy of a column's row of pg_statistic, or NULL.  "inherited" counts the table's children. */
HeapTuple
statistics_of(Oid relid, AttrNumber column, bool inherited)
{
	if (imported_profile(relid) != NULL)
		return imported_statistics(relid, column, inherited, false);
	return SearchSysCacheCopy3(STATRELATTINH, ObjectIdGetDatum(relid), Int16GetDatum(column),
							   BoolGetDatum(inherited));
}

/* The share of a table's rows that have one value, on average.  The statistics may be NULL. */
double
statistics_share_of_value(HeapTuple statistics, double rows)
{
	const FormData_pg_statistic *form =
		statistics != NULL ? (Form_pg_statistic) GETSTRUCT(statistics) : NULL;

	if (form == NULL || form->stadistinct == 0)
		return DEFAULT_EQ_SEL;
	return (1 - form->stanullfrac) /
		   Max(form->stadistinct > 0 ? form->stadistinct : -form->stadistinct * rows, 1);
}

/* Of the values' order with the table's, from 0 to 1.  The statistics may be NULL. */
double
statistics_correlation(HeapTuple statistics)
{
	AttStatsSlot slot;
	double correlation = 0;

	if (statistics != NULL && get_attstatsslot(&slot, statistics, STATISTIC_KIND_CORRELATION,
											   InvalidOid, ATTSTATSSLOT_NUMBERS))
	{
		correlation = fabs(slot.numbers[0]);
		free_attstatsslot(&slot);
	}
	return correlation;
}

/*
 * Has it never been analyzed, or changed by more than autovacuum would allow?  The
 * server counts changes some time after they are made, so its growth counts too.
 */
bool
statistics_are_stale(Relation leaf)
{
	const PgStat_StatTabEntry *counts = pgstat_fetch_stat_tabentry(RelationGetRelid(leaf));
	const RelationProfile *imported = imported_profile(RelationGetRelid(leaf));
	double analyzed = imported_class(leaf)->reltuples;
	double changed = fabs(leaf_size(leaf).rows - analyzed);

	if (imported != NULL)
		changed = Max(changed, imported->changes);
	else if (counts != NULL)
		changed = Max(changed, (double) changes_since_analyze(counts));
	return analyzed < 0 || changed > autovacuum_anl_thresh + autovacuum_anl_scale * analyzed;
}

/*
 * The planner's estimate.  It shows the operators some of the table's values, and
 * their errors could give those away.  So for a role that may not read them, only
 * leakproof quals get more than a guess.
 */
double
leaf_selectivity(Relation leaf, List *quals)
{
	if (contain_leaked_vars((Node *) quals) &&
		!relation_is_readable(whole_of(RelationGetRelid(leaf))))
		return DEFAULT_INEQ_SEL;

	PlannerInfo *root = makeNode(PlannerInfo);
	RangeTblEntry *entry = makeNode(RangeTblEntry);
	RelOptInfo *relation = makeNode(RelOptInfo);
	RangeTblEntry *entries[] = {NULL, entry};
	RelOptInfo *relations[] = {NULL, relation};

	entry->rtekind = relation->rtekind = RTE_RELATION;
	entry->relid = RelationGetRelid(leaf);
	entry->relkind = leaf->rd_rel->relkind;
	relation->relid = SUBJECT_VARNO;
	relation->relids = bms_make_singleton(SUBJECT_VARNO);
	relation->tuples = imported_class(leaf)->reltuples;
	planner_check_as(entry, relation, leaf->rd_rel->relowner);
	root->glob = makeNode(PlannerGlobal);
	root->parse = makeNode(Query);
	root->parse->rtable = list_make1(entry);
	root->simple_rel_array_size = lengthof(entries);
	root->simple_rte_array = entries;
	root->simple_rel_array = relations;

	volatile double share = 0;

	profile_hooks_begin();
	PG_TRY();
	{
		share = clauselist_selectivity(root, quals, SUBJECT_VARNO, JOIN_INNER, NULL);
	}
	PG_FINALLY();
	{
		profile_hooks_end();
	}
	PG_END_TRY();
	return share;
}
