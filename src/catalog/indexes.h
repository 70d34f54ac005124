/* Reads indexes from the catalog, by name. */
#ifndef IDXADVISE_CATALOG_INDEXES_H
#define IDXADVISE_CATALOG_INDEXES_H

#include "catalog/keys.h"

#include "model/index.h"

extern Oid partition_root(Oid relid);
extern IndexDef index_describe(const Subject *subject, Oid indexid);
extern List *valid_indexes(Relation relation);
extern int describe_valid_indexes(Relation relation, IndexDef **indexes);
extern bool index_is_required(Oid indexid);

#endif
