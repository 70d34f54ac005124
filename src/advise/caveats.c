/* What a person should know of an advised index, besides its DDL. */
#include "advise/caveats.h"

#include "advise/unbuildable.h"
#include "describe/deparse.h"
#include "describe/trigrams.h"

void
advice_add_caveat(Advice *advice, const char *caveat)
{
	advice->caveat = advice->caveat ? psprintf("%s; %s", advice->caveat, caveat) : caveat;
}

/* No recorded statement searches in such a way, or the index would not be advised. */
static void
add_trigram_caveats(Advice *advice)
{
	for (int k = 0; k < advice->index.nkeys; k++)
	{
		TrigramRisk risk = key_has_trigrams(&advice->index.keys[k])
							   ? trigram_risk(advice->candidate->hypo->parts.collations[k])
							   : RISK_NONE;

		if (risk != RISK_NONE)
			advice_add_caveat(advice, trigram_risk_text(risk));
		advice->ready &= risk < RISK_ILIKE;
	}
}

/* The estimates for containment and overlap are good enough without statistics. */
static bool
needs_analyze(const IndexDef *index)
{
	return index_has_expression(index) && !index_method(index)->for_matches;
}

void
advice_add_build_caveats(Advice *advice)
{
	const Table *table = &advice->table->search;

	add_trigram_caveats(advice);
	if (is_hypertable(advice->table->relid))
		advice_add_caveat(advice, "this statement blocks the writes to one chunk at a time");
	else if (advice->table->partitioned)
		advice_add_caveat(advice,
						  "on a partitioned table this statement blocks writes while it runs, "
						  "and the steps of idx_advice_rollout(ddl) do not");
	if (needs_analyze(&advice->index))
		advice_add_caveat(
			advice,
			psprintf("run ANALYZE %s after the build, so that the planner knows the expression",
					 list_length(advice->targets) > 1 ? "on each tenant's table"
													  : quote_name(advice->schema, table->name)));
	if (index_method(&advice->index)->pages_per_range > 0)
		advice_add_caveat(advice, "BRIN helps only while rows are added in the order of its key, "
								  "and every search reads the pages added since the last VACUUM");
	if (index_is_unchecked(&advice->index))
		advice_add_caveat(
			advice, "not all of the table could be checked for values that would fail the build");
}
