/* Thinks of partial indexes. */
#ifndef IDXADVISE_SEARCH_CANDIDATES_PARTIAL_H
#define IDXADVISE_SEARCH_CANDIDATES_PARTIAL_H

#include "search/candidates/shortlist.h"

extern bool can_be_predicate(const Shortlist *shortlist, const Qual *qual);
extern bool keeps_few(const Qual *qual);
extern void add_partial_indexes(Shortlist *shortlist, QualSet quals);

#endif
