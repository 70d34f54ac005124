/* Starts scans of some of a table's pages, which its access method must offer. */
#include "profile/pages.h"

#include "access/xact.h"

/*
 * With an MVCC snapshot the server tests a whole page's rows under one lock, which is much
 * quicker.  The caller's will do for a sample if it is as new as the statement.
 */
Snapshot
sampling_snapshot(void)
{
	return ActiveSnapshotSet() && !IsolationUsesXactSnapshot() ? GetActiveSnapshot()
															   : INSPECTION_SNAPSHOT;
}

/* The last page is included.  A scan that is given is started anew, and otherwise one is made. */
TableScanDesc
start_page_scan(TableScanDesc scan, Relation leaf, Snapshot snapshot, BlockNumber from,
				BlockNumber to)
{
	ItemPointerData first;
	ItemPointerData last;

	ItemPointerSet(&first, from, FirstOffsetNumber);
	ItemPointerSet(&last, to, MaxOffsetNumber);
	if (scan == NULL)
		return table_beginscan_tidrange(leaf, snapshot, &first, &last, SO_NONE);
	table_rescan_tidrange(scan, &first, &last);
	return scan;
}
