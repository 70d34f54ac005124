/* Tables that their user thinks of as one. */
#ifndef IDXADVISE_FAMILIES_FAMILY_H
#define IDXADVISE_FAMILIES_FAMILY_H

#include "families/partitions.h"
#include "families/tenants.h"
#include "families/timescale.h"

extern Oid whole_of(Oid relid);
extern List *parts_of(Oid whole);
extern Oid family_root(Oid relid);
extern void family_pool(Record *record);

#endif
