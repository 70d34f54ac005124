/* Which scans an index serves, and which indexes it makes redundant. */
#ifndef IDXADVISE_SEARCH_MATCHING_H
#define IDXADVISE_SEARCH_MATCHING_H

#include "search/methods/method.h"

extern bool index_returns(const IndexDef *index, const char *column);
extern bool key_searches(const Key *key, const Qual *qual);
extern bool index_applies(const IndexDef *index, const TableScan *scan);
extern bool index_leads_with(const IndexDef *index, const Qual *qual);
extern bool index_serves(const IndexDef *index, const TableScan *scan);
extern bool index_covers(const IndexDef *index, const IndexDef *other);

#endif
