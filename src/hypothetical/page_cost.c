/* Finds by bisection the highest random_page_cost at which the planner takes an index. */
#include "hypothetical/page_cost.h"

#include <math.h>

/* Nobody sets it more finely. */
#define PAGE_COST_STEP 0.1

/* Does the planner use any of the request's indexes under this random_page_cost? */
static bool
planner_picks(Replan request, long steps)
{
	request.random_page_cost = (double) steps * PAGE_COST_STEP;
	if (replan(&request) == NULL)
		foreach_ptr (HypoIndex, each, request.indexes)
			if (each->used)
				return true;
	return false;
}

/* The setting under which the planner was seen to pick one of the request's indexes, or NULL. */
const char *
page_cost_needed(Replan request)
{
	Replan current = {.statement = request.statement};

	replan(&current); /* for its settings; if it fails, so do the plans below */

	/* In steps. */
	long picked = lround(LOWEST_PAGE_COST * current.page_costs.sequential / PAGE_COST_STEP);
	long refused = lround(current.page_costs.random / PAGE_COST_STEP);

	if (picked < 1 || picked >= refused || !planner_picks(request, picked))
		return NULL;
	while (refused - picked > 1)
	{
		long middle = picked + (refused - picked) / 2;

		if (planner_picks(request, middle))
			picked = middle;
		else
			refused = middle;
	}
	return psprintf("random_page_cost <= %g (now %g)", (double) picked * PAGE_COST_STEP,
					current.page_costs.random);
}
