/* A table's parents and indexes, for those who hold no lock on it. */
#ifndef IDXADVISE_FAMILIES_CATALOG_H
#define IDXADVISE_FAMILIES_CATALOG_H

#include "compat.h"

#include "nodes/pg_list.h"

extern List *unlocked_parents(Oid relid);
extern List *unlocked_indexes(Oid relid);

#endif
