/* Plans the statement at one random_page_cost after another, halving the range each time. */
#include "hypothetical/page_cost.h"

#include <math.h>

/* Nobody sets it more finely. */
#define PAGE_COST_STEP 0.1

/* Does the planner use any of the indexes under this random_page_cost? */
static bool
planner_picks(const Statement *statement, List *indexes, double page_cost)
{
	Replan request = {.statement = statement, .indexes = indexes, .random_page_cost = page_cost};

	if (replan(&request) == NULL)
		foreach_ptr (HypoIndex, each, indexes)
			if (each->used)
				return true;
	return false;
}

/* The setting under which the planner was seen to pick one of the indexes, or NULL. */
const char *
page_cost_needed(const Statement *statement, List *indexes)
{
	Replan current = {.statement = statement};

	replan(&current); /* for its settings; if it fails, so do the plans below */

	/* In steps. */
	long picked = lround(LOWEST_PAGE_COST * current.page_costs.sequential / PAGE_COST_STEP);
	long refused = lround(current.page_costs.random / PAGE_COST_STEP);

	if (picked < 1 || picked >= refused ||
		!planner_picks(statement, indexes, (double) picked * PAGE_COST_STEP))
		return NULL;
	while (refused - picked > 1)
	{
		long middle = picked + (refused - picked) / 2;

		if (planner_picks(statement, indexes, (double) middle * PAGE_COST_STEP))
			picked = middle;
		else
			refused = middle;
	}
	return psprintf("random_page_cost <= %g (now %g)", (double) picked * PAGE_COST_STEP,
					current.page_costs.random);
}
