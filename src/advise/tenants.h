/* One choice of indexes for the tables of many tenants. */
#ifndef IDXADVISE_ADVISE_TENANTS_H
#define IDXADVISE_ADVISE_TENANTS_H

#include "advise/advising.h"

extern List *read_tenants(TableProfile *table);
extern void find_targets(Advice *advice);
extern void word_targets(Advice *advice, const List *taken);
extern void add_tenant_caveats(Advice *advice);

#endif
