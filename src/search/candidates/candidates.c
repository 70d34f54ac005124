/*
 * Thinks of the indexes that could serve one demand.
 *
 * Every sensible order of keys is predicted, also with every predicate that the scan
 * allows.  The best few are kept, and then tried with the columns for an index-only scan.
 *
 * This is only a shortlist: the choice is checked against the planner's plan.
 */
#include "search/candidates/candidates.h"

#include "search/candidates/covering.h"
#include "search/candidates/keys.h"
#include "search/candidates/partial.h"
#include "search/selectivity.h"

/* The best indexes for the demand, or for one arm of its OR, best first.  Returns how many. */
int
demand_candidates(const Table *table, const Demand *demand, int arm, IndexDef **found)
{
	Shortlist shortlist = {.table = table, .demand = demand, .arm = arm};
	QualSet own = demand_quals(demand, 0, 0, 0);

	for (int t = 0; t < demand->scan.nquals; t++)
		if (can_be_predicate(&shortlist, &demand->scan.quals[t]))
			shortlist.predicates |= QUAL_BIT(t);
	if (arm != WHOLE_SCAN)
		own |= demand_quals(demand, 0, demand->or_clause, arm);
	for (int join = 0; join <= (arm == WHOLE_SCAN ? MAX_JOINS : 0); join++)
	{
		QualSet quals = own | demand_quals(demand, join, 0, 0);

		if (join > 0 && (quals == own || demand->declined_joins & 1 << (join - 1)))
			continue;
		add_indexes(&shortlist, quals, (IndexDef){.method = DEFAULT_METHOD});
		add_partial_indexes(&shortlist, quals);
	}
	drop_poor_range_indexes(&shortlist);
	shortlist_trim(&shortlist);
	if (arm == WHOLE_SCAN && !demand->scan.needs_table)
		add_covering_indexes(&shortlist);

	*found = NEW_ARRAY(IndexDef, shortlist.nscored);
	for (int i = 0; i < shortlist.nscored; i++)
		(*found)[i] = shortlist.scored[i].index;
	return shortlist.nscored;
}
