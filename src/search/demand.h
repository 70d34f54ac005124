/* Demand: a recorded scan, with what it takes to predict it under another index. */
#ifndef IDXADVISE_SEARCH_DEMAND_H
#define IDXADVISE_SEARCH_DEMAND_H

#include "evidence/record.h"
#include "search/constants.h"
#include "search/matching.h"

/* Bit t stands for scan.quals[t]. */
typedef uint64_t QualSet;

#define QUAL_BIT(n) ((QualSet) 1 << (n))

/* The ways in which the planner can use an index. */
typedef enum Modes
{
	MODE_INDEX = 1,
	MODE_INDEX_ONLY = 2,
	MODE_BITMAP = 4,
	MODE_JOINED = 8,   /* with one of those: searched for each row of another table */
	MODE_ORDERED = 16, /* or walked for its order, which nothing above it undoes */
	MODE_ANY = 31
} Modes;

/* A scan, with the sizes and statistics needed to predict it under another index. */
typedef struct Demand
{
	TableScan scan;
	double rows; /* of the table or partition that it reads */
	double pages;
	double visible;     /* share of those pages that are all-visible */
	double other_pages; /* that its statement touches besides */
	struct StatementInfo *statement;
	int64_t statement_id;
	bool at_risk; /* it wastes nothing, so it earns no index, but one can harm it */
	int ncolumn_keys;
	Key *column_keys; /* all that it returns or tests, with their statistics */

	/* Set by demand_calibrate */
	double passing;  /* share of the rows that pass the scan's own quals */
	double exponent; /* corrects products of selectivities; below 1 for related quals */
	int or_clause;   /* the OR that indexes could serve arm by arm, or 0 */
	int narms;

	/* Set by table_prepare */
	double measured; /* work */
	double baseline; /* work, after indexes built since */
	double unaided;  /* the same, before it was lowered for what other tables' candidates do */
	double baseline_entries;
	const IndexDef *built;         /* the index built since that helps */
	const IndexDef *ignored;       /* the right index, which the planner had and did not use */
	double arm_baseline[MAX_ARMS]; /* work of each arm with existing indexes */
	int declined_joins;  /* bit n - 1: it had the right index for join n, and did not search it */
	bool has_candidates; /* some index would help it enough */
} Demand;

typedef struct Prediction
{
	double pages; /* over all calls; infinite if the index is of no use */
	double rows;
	double entries; /* of the index, walked to find them */
} Prediction;

#endif
