/* Tables that their user thinks of as one. */
#ifndef IDXADVISE_FAMILIES_FAMILY_H
#define IDXADVISE_FAMILIES_FAMILY_H

#include "families/partitions.h"
#include "families/tenants.h"

extern Oid family_root(Oid relid);
extern void family_pool(Record *record);

#endif
