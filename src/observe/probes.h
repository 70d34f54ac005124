/* Counts the rows and pages of those plan nodes that could show waste. */
#ifndef IDXADVISE_OBSERVE_PROBES_H
#define IDXADVISE_OBSERVE_PROBES_H

#include "compat.h"

/* From the server's statistics of an index. */
typedef struct IndexUse
{
	int64 blocks;
	int64 searches;
} IndexUse;

/* Takes the place of a node's Instrumentation, so that the server counts filtered rows in it. */
typedef struct Probe
{
	Instrumentation counts;
	ExecProcNodeMtd run; /* the node's own function */
	PlanState *node;
	struct Probe *next_scan;
	bool is_scan;     /* one that is watched, not only counted for a join */
	bool attractable; /* it feeds a join, or a sort of which few rows are wanted */
	int64 finished;   /* times that it ran out of rows */
	int64 pages;
	bool skips;            /* its index has a condition on a key after an unconstrained one */
	IndexUse index_before; /* of that index, when the statement began */
	bool min_max;          /* an Agg of only min() and max() of one value */
} Probe;

extern Probe *probes_attach(PlanState *top);
extern Probe *probe_of(const PlanState *node);
extern PlanState *counted_input(PlanState *input);
extern bool is_subplan_of(const PlanState *node, const PlanState *parent);
extern double node_rows(const PlanState *node);
extern double node_loops(const PlanState *node);
extern Relation scan_index(const PlanState *scan);
extern double scan_rows_read(const Probe *scan);
extern double scan_pages(const Probe *scan, double rows_read);

static inline bool
is_table_scan(const PlanState *node)
{
	return IsA(node, SeqScanState) || IsA(node, IndexScanState) || IsA(node, IndexOnlyScanState) ||
		   IsA(node, BitmapHeapScanState);
}

static inline bool
is_join(const PlanState *node)
{
	return IsA(node, HashJoinState) || IsA(node, NestLoopState) || IsA(node, MergeJoinState);
}

/* An Agg without aggregates only removes duplicates. */
static inline bool
is_aggregation(const PlanState *node)
{
	return IsA(node, AggState) && ((const AggState *) node)->aggs != NIL;
}

static inline bool
is_sort(const PlanState *node)
{
	return IsA(node, SortState) || IsA(node, IncrementalSortState);
}

static inline int64
pages_touched(void)
{
	return pgBufferUsage.shared_blks_hit + pgBufferUsage.shared_blks_read;
}

#endif
