/* Chooses indexes, and has the choice checked by the planner until it stands. */
#ifndef IDXADVISE_SEARCH_SETTLE_H
#define IDXADVISE_SEARCH_SETTLE_H

#include "search/planner.h"

typedef struct Workload
{
	int ntables;
	Table *tables; /* prepared */
	int nstatements;
	StatementInfo *statements;
} Workload;

extern void settle_choice(const Workload *workload, Limits limits, const Planner *planner);

#endif
