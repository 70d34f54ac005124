/* The questions that the search has for the server.  Unit tests answer them without one. */
#ifndef IDXADVISE_SEARCH_PLANNER_H
#define IDXADVISE_SEARCH_PLANNER_H

#include "search/workload.h"

typedef struct Planner
{
	/*
	 * Can the candidate be built?  If not, this has either excluded it, or marked
	 * its keys as unfit and prepared its table anew.
	 */
	bool (*can_build)(Candidate *candidate);

	/*
	 * Plans the statement with the candidates of planned->uses, and fills in the
	 * rest of that.  Also sets info->before and info->joined.  It returns false,
	 * and sets info->unplanned, if the statement cannot be planned.
	 */
	bool (*plan)(StatementInfo *info, Planned *planned);

	/* The same under the random_page_cost of a solid-state disk.  False if that is no lower. */
	bool (*plan_at_lower_cost)(StatementInfo *info, Planned *planned);

	/* The same for the best plan that needs no full sort. */
	bool (*plan_without_sort)(StatementInfo *info, Planned *planned);
} Planner;

#endif
