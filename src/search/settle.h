/* Chooses indexes, and has the choice checked by the planner until it stands. */
#ifndef IDXADVISE_SEARCH_SETTLE_H
#define IDXADVISE_SEARCH_SETTLE_H

#include "search/planner.h"

extern bool settle_choice(Table *tables, int ntables, Limits limits, const Planner *planner);
extern void settle_within(Table *tables, int ntables, Limits limits, const Planner *planner);
extern void forgo_candidate(Candidate *candidate);

#endif
