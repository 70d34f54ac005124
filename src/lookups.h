/* Small things that every layer needs, and for which the server has no call. */
#ifndef IDXADVISE_LOOKUPS_H
#define IDXADVISE_LOOKUPS_H

#include "compat.h"

extern List *catalog_rows(Oid catalog, Oid index, AttrNumber column, Oid value);
extern List *relations_named(const char *name);
extern Node *stored_tree(int cache, HeapTuple tuple, AttrNumber column);
extern uint64 hash_string(const char *text, uint64 seed);
extern Relation table_try_open(Oid relid);

#endif
