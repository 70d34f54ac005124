/*
 * Gives an expression the statistics that it would have once it is indexed and analyzed.
 *
 * The server's own ANALYZE code makes them, from the table's sample.  The planner then sees
 * a hypothetical index as it will see the real one.
 */
#include "profile/analyze.h"

#include "access/htup_details.h"
#include "nodes/nodeFuncs.h"
#include "utils/syscache.h"

#include "profile/evaluate.h"
#include "profile/pg_stats.h"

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
	return stats.stats_valid ? statistics_from_analysis(&stats) : NULL;
}
