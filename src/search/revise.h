/* Revises what candidates are worth to a statement, from the plan that they really lead to. */
#ifndef IDXADVISE_SEARCH_REVISE_H
#define IDXADVISE_SEARCH_REVISE_H

#include "search/planner.h"

extern void revise_substitute(StatementInfo *info, const Planner *planner);
extern void revise_statement(StatementInfo *info, const Planner *planner);

#endif
