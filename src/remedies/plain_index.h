/* Makes a hypothetical index of a plain one that a rewrite wants. */
#ifndef IDXADVISE_REMEDIES_PLAIN_INDEX_H
#define IDXADVISE_REMEDIES_PLAIN_INDEX_H

#include "remedies/change.h"

extern List *index_changes(const Inquiry *inquiry, const List *changes, bool with_equalities);

#endif
