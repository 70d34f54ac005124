/* Tables that their user thinks of as one. */
#ifndef IDXADVISE_FAMILIES_FAMILY_H
#define IDXADVISE_FAMILIES_FAMILY_H

#include "families/citus.h"
#include "families/partitions.h"
#include "families/tenants.h"
#include "families/timescale.h"

extern Oid whole_of(Oid relid);
extern List *parts_of(Oid whole);
extern Oid family_root(Oid relid);
extern const char *why_no_proof_on(Oid relid);
extern void family_pool(Record *record);

#endif
