/* What a relation stores on this node. */
#ifndef IDXADVISE_PROFILE_STORED_H
#define IDXADVISE_PROFILE_STORED_H

#include "compat.h"

extern int64 stored_bytes(Oid relid);
extern bool index_lacks_statistics(Oid indexid);

#endif
