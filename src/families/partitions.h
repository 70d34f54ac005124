/* Declarative partitions, as members of a family. */
#ifndef IDXADVISE_FAMILIES_PARTITIONS_H
#define IDXADVISE_FAMILIES_PARTITIONS_H

#include "compat.h"

extern Oid partition_root(Oid relid);
extern List *partition_tree(Oid relid, LOCKMODE lock);

#endif
