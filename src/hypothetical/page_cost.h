/* The planner may refuse the right index until random reads are priced lower. */
#ifndef IDXADVISE_HYPOTHETICAL_PAGE_COST_H
#define IDXADVISE_HYPOTHETICAL_PAGE_COST_H

#include "hypothetical/replan.h"

/* The random_page_cost that a solid-state disk suggests, as a multiple of seq_page_cost. */
#define LOWEST_PAGE_COST 1.1

extern const char *page_cost_needed(Replan request);

#endif
