/* What the server's counters say of an index, and since when. */
#ifndef IDXADVISE_DROPS_COUNTERS_H
#define IDXADVISE_DROPS_COUNTERS_H

#include "compat.h"

extern bool counters_are_kept(void);
extern TimestampTz counters_started(void);
extern int64 index_scans(Oid index);
extern TimestampTz index_built(Oid index, const List *indexes);

#endif
