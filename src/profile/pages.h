/* Reads some of a table's pages, and counts those that this process touches. */
#ifndef IDXADVISE_PROFILE_PAGES_H
#define IDXADVISE_PROFILE_PAGES_H

#include "compat.h"

#include "executor/instrument.h"
#include "utils/snapmgr.h"

/* For reading a table.  The caller's own snapshot could fail other serializable transactions. */
#define INSPECTION_SNAPSHOT SnapshotSelf

extern Snapshot sampling_snapshot(void);
extern TableScanDesc start_page_scan(TableScanDesc scan, Relation leaf, Snapshot snapshot,
									 BlockNumber from, BlockNumber to);

/* Shared pages so far, cached or not.  Only the difference between two calls means anything. */
static inline int64
pages_touched(void)
{
	return pgBufferUsage.shared_blks_hit + pgBufferUsage.shared_blks_read;
}

#endif
