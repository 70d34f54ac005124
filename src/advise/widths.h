/* Finds the values that are too wide for a B-tree entry. */
#ifndef IDXADVISE_ADVISE_WIDTHS_H
#define IDXADVISE_ADVISE_WIDTHS_H

#include "advise/facts.h"

extern bool widths_rule_out(TableFacts *table, const IndexDef *index);

#endif
