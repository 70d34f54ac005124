/* What the statements of a workload write, which is what a new index would cost them. */
#ifndef IDXADVISE_INGEST_WRITES_H
#define IDXADVISE_INGEST_WRITES_H

#include "compat.h"

#include "evidence/record.h"

extern List *tables_written(const Query *query);
extern void writes_scale(TableNote *note, double calls, double rows_per_call);

#endif
