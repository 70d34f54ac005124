/* Names a DISTINCT, or a GROUP BY without aggregates, that reads a whole table for a few values. */
#include "remedies/kinds/kinds.h"

#include "remedies/groups.h"

static List *
propose(const Inquiry *inquiry)
{
	const Query *query = linitial(inquiry->parsed.queries);
	List *keys =
		query->distinctClause && !query->hasDistinctOn ? query->distinctClause : query->groupClause;
	RemedyChange *change =
		query->hasAggs || query->hasWindowFuncs
			? NULL
			: change_lookup_for_each(
				  inquiry, query, keys,
				  "step from each value to the next through an index, with a recursive query");

	return change ? list_make1(change) : NIL;
}

const RemedyKind distinct_values_remedy = {"distinct_values", EFFECT_NONE, propose};
