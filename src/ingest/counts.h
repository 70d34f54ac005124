/* Gives a plan that is not run the counts of a run, from a log or from estimates. */
#ifndef IDXADVISE_INGEST_COUNTS_H
#define IDXADVISE_INGEST_COUNTS_H

#include "ingest/overlay.h"
#include "observe/probes.h"

/* What was measured of a whole call.  Each is negative if it is not known. */
typedef struct CallTotals
{
	double pages;
	double rows;
} CallTotals;

extern Probe *counts_prepare(QueryDesc *query);
extern double counts_fill(QueryDesc *query, const Overlay *overlay, CallTotals measured);
extern Statement *counts_describe(QueryDesc *query, Probe *scans, double pages);

#endif
