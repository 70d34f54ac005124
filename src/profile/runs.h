/* Finds the columns whose equal values lie together, though in no order. */
#ifndef IDXADVISE_PROFILE_RUNS_H
#define IDXADVISE_PROFILE_RUNS_H

#include "profile/profile.h"

extern void measure_runs(TableProfile *table, KeyProfile *known);

#endif
