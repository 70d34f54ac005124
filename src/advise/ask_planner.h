/* Answers the search's questions by planning statements with hypothetical indexes. */
#ifndef IDXADVISE_ADVISE_ASK_PLANNER_H
#define IDXADVISE_ADVISE_ASK_PLANNER_H

#include "advise/advising.h"
#include "search/planner.h"

extern const Planner server_planner;

#endif
