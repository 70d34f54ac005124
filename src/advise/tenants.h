/* One choice of indexes for the tables of many tenants. */
#ifndef IDXADVISE_ADVISE_TENANTS_H
#define IDXADVISE_ADVISE_TENANTS_H

#include "advise/advising.h"

extern void keep_shared_indexes(Table *table, const IndexDef *others, int nothers);
extern List *read_tenants(TableProfile *table);
extern List *replaced_indexes(const IndexDef *index, Oid relid, const IndexDef *existing,
							  int count);
extern void find_targets(Advice *advice);
extern void word_targets(Advice *advice, const List *taken);
extern void add_tenant_caveats(Advice *advice);

#endif
