/* The indexes worth considering for one demand. */
#ifndef IDXADVISE_SEARCH_CANDIDATES_CANDIDATES_H
#define IDXADVISE_SEARCH_CANDIDATES_CANDIDATES_H

#include "search/workload.h"

extern int demand_candidates(const Table *table, const Demand *demand, int arm, IndexDef **found);

#endif
