/* Finds the columns whose equal values lie together, though in no order. */
#ifndef IDXADVISE_ADVISE_RUNS_H
#define IDXADVISE_ADVISE_RUNS_H

#include "advise/facts.h"

extern void measure_runs(const TableFacts *table, KnownKey *known);

#endif
