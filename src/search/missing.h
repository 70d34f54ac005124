/* Scans that no index could serve, judged from the evidence alone. */
#ifndef IDXADVISE_SEARCH_MISSING_H
#define IDXADVISE_SEARCH_MISSING_H

#include "evidence/record.h"

extern int missing_indexes(const TableScan *scan, const TableNote *table,
						   IndexDef missing[MAX_ARMS]);

#endif
