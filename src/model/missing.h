/* Scans that no index could serve, judged from the evidence alone. */
#ifndef IDXADVISE_MODEL_MISSING_H
#define IDXADVISE_MODEL_MISSING_H

#include "model/record.h"

extern int missing_indexes(const TableScan *scan, const TableNote *table,
						   IndexDef missing[MAX_ARMS]);

#endif
