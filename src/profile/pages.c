/* Starts scans of some of a table's pages, which its access method must offer. */
#include "profile/pages.h"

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
