/* The state of one call for advice, and its result. */
#ifndef IDXADVISE_ADVISE_ADVISING_H
#define IDXADVISE_ADVISE_ADVISING_H

#include "hypothetical/index.h"

/*
 * A statement gets the first of these that applies.  gather.c gives verdicts for any of
 * its scans, and verdicts.c examines only the costliest.
 */
typedef enum Verdict
{
	VERDICT_ADVISED,
	VERDICT_HAS_REMEDY,
	VERDICT_PLANNER_REFUSES,
	VERDICT_TABLE_LOCKED,
	VERDICT_ERROR,
	VERDICT_DISMISSED,
	VERDICT_DID_HARM,
	VERDICT_OVER_BUDGET,
	VERDICT_SLOWS_OTHERS,
	VERDICT_WRITES_COST_MORE,
	VERDICT_NEEDS_EXTENSION,
	VERDICT_ALREADY_INDEXED,
	VERDICT_PLANNER_DECLINES,
	VERDICT_VALUES_TOO_WIDE,
	VERDICT_NOT_SEARCHABLE,
	VERDICT_OTHER_KIND,
	VERDICT_NO_GAIN,
	VERDICT_TABLE_TOO_SMALL,
	VERDICT_STALE,
	VERDICTS
} Verdict;

/* What one index does for one statement. */
typedef struct Gain
{
	StatementInfo *info;
	const Demand *worst; /* of the demands that the index serves */
	int64 calls;
	Price before;
	Price after; /* with all the advice */
	Price own;   /* saved by this index, once the others exist */
	bool needs_setting;
} Gain;

/* A tenant that lacks an advised index. */
typedef struct Target
{
	const Tenant *tenant;
	double bytes;
	List *replaces; /* OIDs */
} Target;

typedef struct Advice
{
	const char *id; /* the same for the same index, in any run and on any node */
	TableProfile *table;
	Candidate *candidate;
	IndexDef index;         /* named */
	List *statements;       /* most work saved first */
	List *gains;            /* a Gain for each of those */
	const TableScan *worst; /* of the scans that it serves */
	const char *reason;
	int64 calls;
	int64 rows_removed;
	TimestampTz last_seen;
	double pages_before; /* of the statements that it serves, over all their recorded calls */
	double pages_after;  /* of the same, once all the advised indexes exist */
	double own_pages;    /* that this index saves, once all the others exist */
	List *needs;         /* the other Advice without which it does little */
	double speedup;
	double saved_work;
	double saved_ms;
	double bytes;
	List *replaces; /* OIDs */
	bool ready;
	const char *caveat;
	const char *schema; /* of the table in "ddl", and of the indexes that it replaces */
	const char *ddl;
	List *targets; /* NIL unless it is for a family of tenants */
} Advice;

typedef struct Advising
{
	Limits limits;
	bool over_budget; /* the limits left out an index that would help */
	bool estimated;   /* the counts are the planner's */
	int nstatements;
	int nat_risk;
	StatementInfo *statements; /* the wasteful ones, and after them those at risk */
	List *kept_out;            /* of KeptOut */
	List *unshared; /* the OIDs of the indexes that some tenants have, and their family has not */
	Profiles *profiles;
	int ntables;
	Table *tables;
	List *advice;   /* best first */
	List *remedies; /* the same, once add_remedies has run */
} Advising;

#endif
