/* What was seen of one execution: OIDs, expressions and counts, before they get names. */
#ifndef IDXADVISE_OBSERVE_SEEN_H
#define IDXADVISE_OBSERVE_SEEN_H

#include "compat.h"

#include "lib/ilist.h"

#include "describe/quals.h"
#include "evidence/record.h"
#include "observe/probes.h"

#define MAX_CLAUSES 24

/* Against min_rows, a page that was visited only for rows to throw away counts as this many. */
#define ROWS_PER_WASTED_PAGE 20

/* A running statement that has probes or is measured.  It lives in the executor's memory. */
typedef struct Observation
{
	dlist_node link;
	MemoryContextCallback forget;
	QueryDesc *query;
	const EState *estate;
	Probe *scans;
	struct Tally *tally;
	uint64 measure;     /* the key of its measure, or 0 */
	int measured_calls; /* the executions that it stands for there */
	Oid role;           /* these three can differ by the time of a cancel */
	const char *search_path;
	bool nested;
	const ErrorContextCallback *function_call; /* of the SQL function that last ran it */
	instr_time time;
	int64 pages;
	int64 all_pages; /* with those of the watched statements under it */
	int64 rows_written;
	bool collected;
	bool cursor;
	bool unfinished; /* the cursor's last fetch did not reach the end */
	int64 rows_fetched;
} Observation;

typedef struct Clause
{
	Expr *expression; /* in terms of SUBJECT_VARNO and JOINED_PARAMETER */
	bool indexed;
	bool after_join; /* an outer join tests it on its result, so no index can apply it */
	int join;
	uint64 values; /* a hash of its constants */
	bool varied;   /* other executions had other constants */
} Clause;

typedef struct SortItem
{
	Expr *expression;
	Oid op; /* that orders or groups; InvalidOid: as the scan's index, or the aggregate, has it */
	Oid collation;
	bool nulls_first;
} SortItem;

typedef struct SeenScan
{
	Oid relid;
	Oid indexid;
	Oid named_relid;        /* the table as the statement named it, whose policies apply */
	Oid check_role;         /* to whom they apply, if not to the statement's role */
	CmdType policy_command; /* whose policies are tested first */
	ScanType type;
	bool filtered;
	int nclauses;
	Clause *clauses;
	int norder;
	SortItem *order;
	bool backwards;
	Oid aggregate; /* the min or max that gives the order */
	bool limited;
	bool grouped;
	bool presorted; /* its index gave the order */
	int width; /* of the columns needed above it, if those are a small part of a row; else -1 */
	int semi_joins;
	Bitmapset *columns; /* offset by FirstLowInvalidHeapAttributeNumber */
	ScanCounts counts;
	uint64 shape;
	uint64 names;      /* a hash of the constants inside its expressions, or 0 */
	int64 own_removed; /* before other partitions were added in */
} SeenScan;

/* The text that a statement came in, which can hold others too, and where in it to look. */
typedef struct Source
{
	Span text;
	int location; /* these two as in PlannedStmt */
	int length;
	int position; /* of one of the statement's quals, or 0 */
	uint64 hash;  /* in a copy, whose text is the statement alone: of the whole source */
	int omitted;  /* in a copy: the bytes before the statement */
} Source;

typedef struct Execution
{
	Oid role;
	Source source;
	Span text; /* the statement within the source; set by execution_identify */
	bool backslashes;
	bool kept_values; /* the setting, as it ran */
	const char *search_path;
	const char *parent;
	Oid parent_role;
	int64 queryid;
	bool cancelled;
	bool generic;
	bool nested;
	bool attractable;   /* a new index could change its plan for the worse, or it is costly */
	bool sampled;       /* it read too little to have wasted enough */
	bool at_risk;       /* it is attractable, and none of its scans wasted enough */
	int calls;          /* the executions that it stands for */
	int64 rows_fetched; /* from a cursor that was not read to its end */
	int64 spilled_kb;   /* to disk, by its sorts */
	int64 microseconds;
	int64 pages;
	const PlannedStmt *plan; /* NULL in a copy, which outlives the plan's locks */
	ParamListInfo bound;     /* the executor's, while it lasts */
	Circumstances how;
	int nscans;
	SeenScan *scans;
	int64 statement_id; /* these two are set by execution_identify */
	Span comment;
} Execution;

static inline int64
rows_removed(const SeenScan *scan)
{
	return scan->counts.rows_read - scan->counts.rows_kept;
}

#endif
