/*
 * Reads the planner's statistics and settings.
 *
 * An expression has statistics only once it is indexed and analyzed.  So the
 * server's own ANALYZE code makes them here, from the table's sample, and the
 * planner then sees a hypothetical index as it will see the real one.
 */
#include "profile/statistics.h"

#include <math.h>

#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_statistic.h"
#include "catalog/pg_type.h"
#include "commands/vacuum.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "postmaster/autovacuum.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"
#include "utils/syscache.h"

#include "describe/indexes.h"
#include "describe/keys.h"
#include "profile/evaluate.h"
#include "profile/imported.h"
#include "profile/planner_hooks.h"

PageCosts
page_costs(void)
{
	return (PageCosts){seq_page_cost, random_page_cost};
}

/* A copy of its row of pg_statistic, or NULL. */
HeapTuple
column_statistics(Oid relid, AttrNumber column)
{
	if (imported_profile(relid) != NULL)
		return imported_statistics(relid, column, false, false);

	HeapTuple cached = SearchSysCache3(STATRELATTINH, ObjectIdGetDatum(relid),
									   Int16GetDatum(column), BoolGetDatum(false));
	HeapTuple copy = heap_copytuple(cached);

	if (HeapTupleIsValid(cached))
		ReleaseSysCache(cached);
	return copy;
}

static Datum
fetch_value(VacAttrStats *stats, int row, bool *isnull)
{
	*isnull = stats->exprnulls[row];
	return stats->exprvals[row];
}

/* As ANALYZE prepares an index's expression.  False if its type has no way to be analyzed. */
static bool
prepare_analysis(VacAttrStats *stats, Node *expression)
{
	HeapTuple type = SearchSysCacheCopy1(TYPEOID, ObjectIdGetDatum(exprType(expression)));

	if (!HeapTupleIsValid(type))
		elog(ERROR, "cache lookup failed for type %u", exprType(expression));
	stats->attrtypid = exprType(expression);
	stats->attrtypmod = exprTypmod(expression);
	stats->attrcollid = exprCollation(expression);
	stats->attrtype = (Form_pg_type) GETSTRUCT(type);
	stats->anl_context = CurrentMemoryContext;
	stats->rowstride = 1;
	analysis_use_default_target(stats);
	for (int slot = 0; slot < STATISTIC_NUM_SLOTS; slot++)
	{
		stats->statypid[slot] = stats->attrtypid;
		stats->statyplen[slot] = stats->attrtype->typlen;
		stats->statypbyval[slot] = stats->attrtype->typbyval;
		stats->statypalign[slot] = stats->attrtype->typalign;
	}
	if (OidIsValid(stats->attrtype->typanalyze))
		return DatumGetBool(OidFunctionCall1(stats->attrtype->typanalyze, PointerGetDatum(stats)));
	return std_typanalyze(stats);
}

static HeapTuple
statistics_tuple(const VacAttrStats *stats)
{
	Datum values[Natts_pg_statistic] = {0};
	bool nulls[Natts_pg_statistic] = {0};

	values[Anum_pg_statistic_stanullfrac - 1] = Float4GetDatum(stats->stanullfrac);
	values[Anum_pg_statistic_stawidth - 1] = Int32GetDatum(stats->stawidth);
	values[Anum_pg_statistic_stadistinct - 1] = Float4GetDatum(stats->stadistinct);
	for (int slot = 0; slot < STATISTIC_NUM_SLOTS; slot++)
	{
		Datum *numbers = palloc(sizeof(Datum) * stats->numnumbers[slot]);

		for (int n = 0; n < stats->numnumbers[slot]; n++)
			numbers[n] = Float4GetDatum(stats->stanumbers[slot][n]);
		values[Anum_pg_statistic_stakind1 - 1 + slot] = Int16GetDatum(stats->stakind[slot]);
		values[Anum_pg_statistic_staop1 - 1 + slot] = ObjectIdGetDatum(stats->staop[slot]);
		values[Anum_pg_statistic_stacoll1 - 1 + slot] = ObjectIdGetDatum(stats->stacoll[slot]);
		nulls[Anum_pg_statistic_stanumbers1 - 1 + slot] = stats->numnumbers[slot] == 0;
		values[Anum_pg_statistic_stanumbers1 - 1 + slot] = PointerGetDatum(construct_array(
			numbers, stats->numnumbers[slot], FLOAT4OID, sizeof(float4), true, TYPALIGN_INT));
		nulls[Anum_pg_statistic_stavalues1 - 1 + slot] = stats->numvalues[slot] == 0;
		values[Anum_pg_statistic_stavalues1 - 1 + slot] = PointerGetDatum(construct_array(
			stats->stavalues[slot], stats->numvalues[slot], stats->statypid[slot],
			stats->statyplen[slot], stats->statypbyval[slot], stats->statypalign[slot]));
	}

	Relation catalog = table_open(StatisticRelationId, AccessShareLock);
	HeapTuple tuple = heap_form_tuple(RelationGetDescr(catalog), values, nulls);

	table_close(catalog, AccessShareLock);
	return tuple;
}

/* A row as pg_statistic would have it; NULL if the expression cannot be tried on a sample. */
HeapTuple
expression_statistics(LeafProfile *leaf, Relation relation, Expr *expression)
{
	Sample *sample = can_evaluate(leaf, (Node *) expression) ? leaf_sample(leaf, relation) : NULL;
	VacAttrStats stats = {0};
	int count = 0;

	if (sample == NULL || !prepare_analysis(&stats, (Node *) expression))
		return NULL;

	SampleValues result = sample_evaluate(sample, expression);

	if (result.nknown == 0)
		return NULL;
	for (int r = 0; r < sample->nrows; r++)
		if (result.known[r])
		{
			result.values[count] = result.values[r];
			result.nulls[count++] = result.nulls[r];
		}
	stats.exprvals = result.values;
	stats.exprnulls = result.nulls;
	stats.compute_stats(&stats, fetch_value, count, Max(leaf->size.rows, count));
	return stats.stats_valid ? statistics_tuple(&stats) : NULL;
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
