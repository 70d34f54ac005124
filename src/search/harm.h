/* Finds the statements that a candidate would slow, and companions that keep them fast. */
#ifndef IDXADVISE_SEARCH_HARM_H
#define IDXADVISE_SEARCH_HARM_H

#include "search/planner.h"

extern bool is_slower(const StatementInfo *info, Price price);
extern void revise_harm(StatementInfo *info, const Planner *planner);

#endif
