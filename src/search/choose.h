/* Chooses the set of indexes. */
#ifndef IDXADVISE_SEARCH_CHOOSE_H
#define IDXADVISE_SEARCH_CHOOSE_H

#include "search/workload.h"

extern void choose_indexes(Table *tables, int ntables, Limits limits);

#endif
