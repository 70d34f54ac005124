/* Which scans an index serves, and which indexes it makes redundant. */
#ifndef IDXADVISE_SEARCH_MATCHING_H
#define IDXADVISE_SEARCH_MATCHING_H

#include "search/methods/method.h"

extern bool index_returns(const IndexDef *index, const char *column);
extern bool index_holds(const IndexDef *index, const Qual *qual);
extern bool index_returns_all(const IndexDef *index, const TableScan *scan);
extern const Key *qual_key_for(const Qual *qual, const IndexMethod *method);
extern bool family_is_of(const char *family, const char *method);
extern bool key_searches(const Key *key, const Qual *qual);
extern bool index_leads_with(const IndexDef *index, const Qual *qual);
extern bool index_finds_nearest(const IndexDef *index, const TableScan *scan);
extern bool index_serves(const IndexDef *index, const TableScan *scan);
extern bool index_covers(const IndexDef *index, const IndexDef *other);
extern bool any_index_covers(const IndexDef *indexes, int count, const IndexDef *other);
extern int keep_covered(IndexDef *indexes, int count, const IndexDef *others, int nothers);

#endif
