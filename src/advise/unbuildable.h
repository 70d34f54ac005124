/* Finds the values that would make an index fail to build. */
#ifndef IDXADVISE_ADVISE_UNBUILDABLE_H
#define IDXADVISE_ADVISE_UNBUILDABLE_H

#include "advise/facts.h"

extern bool rule_out_unbuildable(TableFacts *table, const IndexDef *index);

#endif
