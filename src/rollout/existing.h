/* What acting on an index needs to know of the indexes that exist. */
#ifndef IDXADVISE_ROLLOUT_EXISTING_H
#define IDXADVISE_ROLLOUT_EXISTING_H

#include "describe/catalog.h"
#include "describe/indexes.h"
#include "profile/stored.h"

extern bool lock_if_exists(Oid relid);
extern List *indexes_of(Oid relid);
extern List *with_partitions(Oid relid);
extern bool index_is_pinned(Oid indexid);
extern const char *why_not_leftover(Oid indexid);

#endif
