/* Makes a demand of a recorded scan, against the catalog as it is now. */
#ifndef IDXADVISE_ADVISE_REBUILD_H
#define IDXADVISE_ADVISE_REBUILD_H

#include "profile/profile.h"

extern Demand rebuild_demand(TableProfile *table, Oid leaf, const TableScan *scan, bool may_parse);
extern Oid key_collation(const Key *key, Expr *expression);

#endif
