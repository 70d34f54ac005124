/* Finds the values that would make an index fail to build. */
#ifndef IDXADVISE_ADVISE_WIDTHS_H
#define IDXADVISE_ADVISE_WIDTHS_H

#include "advise/facts.h"

extern bool widths_rule_out(TableFacts *table, const IndexDef *index);

#endif
