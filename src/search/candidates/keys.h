/* Thinks of the keys that an index could have, and of their order. */
#ifndef IDXADVISE_SEARCH_CANDIDATES_KEYS_H
#define IDXADVISE_SEARCH_CANDIDATES_KEYS_H

#include "search/candidates/shortlist.h"

extern const Qual *qual_fixing_key(const TableScan *scan, const Key *key);
extern int demand_stride(const Table *table);
extern void add_btrees(Shortlist *shortlist, QualSet quals, IndexDef empty);
extern void add_indexes(Shortlist *shortlist, QualSet quals, IndexDef empty);

#endif
