/*
 * The problem that advising solves: tables, the demands on them, and candidate
 * indexes.  Cost is counted in "work": pages touched, plus a share of a page
 * for each row handled.
 *
 * The structs that are only named here are the host's; the model never reads them.
 */
#ifndef IDXADVISE_SEARCH_WORKLOAD_H
#define IDXADVISE_SEARCH_WORKLOAD_H

#include "search/demand.h"

/* What a candidate does for a demand, as a whole or for one arm of its OR. */
typedef struct Service
{
	int demand;
	int arm; /* WHOLE_SCAN, or an arm */
	Prediction prediction;
	double work;        /* infinite once the planner has declined it */
	bool needs_setting; /* the planner takes it only under another setting */
} Service;

#define WHOLE_SCAN (-1)

typedef struct Candidate
{
	IndexDef index;
	double bytes;
	double upkeep; /* work that the measured writes would pay */
	int nservices;
	Service *services; /* by demand */
	bool banned;
	int64_t harms; /* the statement that it would slow, if that is why */
	bool chosen;
	bool chosen_freely; /* were there no limits */
	struct HypoIndex *hypo;
	struct ErrorData *refusal; /* why the server would not take its DDL */
} Candidate;

typedef struct Table
{
	const char *schema;
	const char *name;
	double rows;        /* of all partitions */
	double pages;       /* of all partitions */
	double sample_rows; /* of the partition that the keys' facts describe */
	int partitions;
	int nindexes;
	IndexDef *indexes;       /* valid ones, with facts */
	const TableNote *writes; /* may be NULL */
	int ndemands;
	Demand *demands;
	int ncandidates;
	Candidate *candidates;
	bool settled; /* whoever changes a candidate or a service clears this */
	struct TableProfile *profile;
} Table;

typedef struct Limits
{
	int indexes;
	double bytes;
} Limits;

#endif
