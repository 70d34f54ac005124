/* Plans a statement as if some changes had been made. */
#ifndef IDXADVISE_REMEDIES_SUPPOSE_H
#define IDXADVISE_REMEDIES_SUPPOSE_H

#include "remedies/change.h"

extern const LeafHealth *leaf_under(const List *changes, Oid relid, Upkeep upkeep);
extern double supposed_pages(const List *changes, const LeafHealth *leaf);
extern const char *replan_supposing(Replan *request, const List *changes);

#endif
