/* Thinks of indexes for an index-only scan. */
#ifndef IDXADVISE_SEARCH_CANDIDATES_COVERING_H
#define IDXADVISE_SEARCH_CANDIDATES_COVERING_H

#include "search/candidates/shortlist.h"

extern void add_covering_indexes(Shortlist *shortlist);

#endif
