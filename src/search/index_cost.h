/* What an index costs: its size, and the work that it adds to writes. */
#ifndef IDXADVISE_SEARCH_INDEX_COST_H
#define IDXADVISE_SEARCH_INDEX_COST_H

#include "search/workload.h"

extern double index_share_of_rows(const IndexDef *index);
extern IndexSize index_size(const IndexDef *index, double rows, double pages);
extern double index_bytes(const Table *table, const IndexDef *index);
extern double index_upkeep(const Table *table, const IndexDef *index);
extern double index_size_penalty(const IndexDef *index, double bytes);

#endif
