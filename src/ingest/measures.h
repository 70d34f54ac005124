/* Stores what a statement cost before some indexes were built and since, from its counters. */
#ifndef IDXADVISE_INGEST_MEASURES_H
#define IDXADVISE_INGEST_MEASURES_H

#include "ingest/trial.h"

extern void measures_store(const Ingestion *ingestion);

#endif
