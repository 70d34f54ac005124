/* Counts the rows and pages of those plan nodes that could show waste. */
#ifndef IDXADVISE_OBSERVE_PROBES_H
#define IDXADVISE_OBSERVE_PROBES_H

#include "compat.h"

/*
 * A scan that keeps its rows still wastes if it touches so many pages for a few
 * columns: an index that holds those would be read in its place.
 */
#define MANY_PAGES 256
#define INDEX_ENTRY_OVERHEAD 16 /* bytes, beside the columns */

/* A statement that wastes no rows, yet touches so many pages, may be in need of a remedy. */
#define COSTLY_PAGES 128

/* Pages of one descent of an index, with the first row's, which are no waste. */
#define DESCENT_PAGES 4

/* From the server's cumulative statistics of a table or an index. */
typedef struct RelationUse
{
	int64 blocks;
	int64 searches;
	int64 rows;
} RelationUse;

/* Takes the place of node->instrument, so that the server counts filtered rows in it. */
typedef struct Probe
{
	NodeInstrumentation counts;
	ExecProcNodeMtd run; /* the node's own function */
	PlanState *node;
	struct Probe *next_scan;
	bool is_scan;       /* one that is watched, not only counted for a join */
	bool dropped_above; /* it feeds a join, or a sort of which few rows are wanted */
	bool attractable;   /* a new index could draw it to a worse plan */
	int64 finished;     /* times that it ran out of rows */
	int64 pages;
	bool skips;         /* its index has a condition on a key after an unconstrained one */
	bool passive;       /* it is not in the rows' way, and has counts only after probes_settle */
	bool late;          /* it came after the run, so it has pages and no rows */
	bool narrow;        /* the plan needs only a small part of each row */
	RelationUse before; /* of that index, or of a passive scan's table, when the statement began */
	bool min_max;       /* an Agg of only min() and max() of one value */
	bool under_limit;
} Probe;

typedef struct Probed
{
	Probe *scans;     /* those that are watched, if any */
	uint64 signature; /* a hash of the users' tables and indexes that it scans, or 0 */
} Probed;

extern Probed probe_plan(PlanState *top, bool cursor);
extern Probe *probes_attach_late(PlanState *top, int64 pages);
extern bool is_watched(Relation table);
extern void probes_settle(Probe *scans);
extern Probe *probe_of(const PlanState *node);
extern PlanState *counted_input(PlanState *input);
extern SubPlanState *subplan_of(const PlanState *node, const PlanState *parent);
extern bool keeps_first_rows(const PlanState *node);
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

/* The usual nodes that have no others below them, so that a walk need not look. */
static inline bool
is_leaf(const PlanState *node)
{
	return (is_table_scan(node) || (IsA(node, ResultState) && outerPlanState(node) == NULL)) &&
		   node->initPlan == NIL && node->subPlan == NIL;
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

/* It groups by a hash table, and in one way only. */
static inline bool
is_hashed_grouping(const PlanState *node)
{
	return IsA(node, AggState) && ((Agg *) node->plan)->aggstrategy == AGG_HASHED &&
		   ((Agg *) node->plan)->groupingSets == NIL;
}

static inline bool
is_sort(const PlanState *node)
{
	return IsA(node, SortState) || IsA(node, IncrementalSortState);
}

#endif
