/* Turns a workload that ran elsewhere into evidence. */
#ifndef IDXADVISE_INGEST_WORKLOAD_H
#define IDXADVISE_INGEST_WORKLOAD_H

#include "ingest/entry.h"

extern void workload_import(WorkloadEntry *entries, int count);

#endif
