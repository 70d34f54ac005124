/* What was seen of one execution: OIDs, expressions and counts, before they get names. */
#ifndef IDXADVISE_OBSERVE_SEEN_H
#define IDXADVISE_OBSERVE_SEEN_H

#include "compat.h"

#include "lib/ilist.h"

#include "describe/quals.h"
#include "evidence/record.h"
#include "sqltext/statement_text.h"
#include "observe/probes.h"

#define MAX_CLAUSES 24

/* Against min_rows, a page that was visited only for rows to throw away counts as this many. */
#define ROWS_PER_WASTED_PAGE 20

/* A running statement that has probes.  It lives in the executor's memory. */
typedef struct Observation
{
	dlist_node link;
	MemoryContextCallback forget;
	QueryDesc *query;
	Probe *scans;
	Oid role; /* these three can differ by the time of a cancel */
	const char *search_path;
	bool nested;
	const ErrorContextCallback *function_call; /* of the SQL function that last ran it */
	instr_time time;
	int64 pages;
	bool collected;
} Observation;

typedef struct Clause
{
	Expr *expression; /* in terms of SUBJECT_VARNO and JOINED_PARAMETER */
	bool indexed;
	int join;
	uint64 values;  /* a hash of its constants */
	bool varied;    /* other executions had other constants */
	bool has_names; /* see shape.c */
} Clause;

typedef struct SortItem
{
	Expr *expression;
	Oid op; /* InvalidOid: as the scan's index, or the aggregate, has it */
	Oid collation;
	bool nulls_first;
	bool has_names;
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
	int semi_joins;
	Bitmapset *columns; /* offset by FirstLowInvalidHeapAttributeNumber */
	ScanCounts counts;
	uint64 shape;
	uint64 names;      /* a hash of the strings inside its expressions, or 0 */
	int64 own_removed; /* before other partitions were added in */
} SeenScan;

typedef struct Execution
{
	Oid role;
	Span text;
	bool backslashes;
	const char *search_path;
	const char *parent;
	Oid parent_role;
	int64 queryid;
	bool cancelled;
	bool generic;
	bool names_vary; /* so an expression that has one is no key: see recorder.c */
	int64 microseconds;
	int64 pages;
	const PlannedStmt *plan; /* NULL in a copy, which outlives the plan's locks */
	ParamListInfo bound;     /* the executor's, while it lasts */
	Circumstances how;
	int nscans;
	SeenScan *scans;
	Normalized identity;
} Execution;

static inline int64
rows_removed(const SeenScan *scan)
{
	return scan->counts.rows_read - scan->counts.rows_kept;
}

#endif
