/* Prices one scan of a plan, with row counts that are measured and not the planner's. */
#ifndef IDXADVISE_HYPOTHETICAL_SCAN_PRICE_H
#define IDXADVISE_HYPOTHETICAL_SCAN_PRICE_H

#include "hypothetical/index.h"
#include "profile/matches.h"

/* What a plan is priced with. */
typedef struct PriceContext
{
	const HypoPlan *plan;
	const Statement *statement; /* its recorded scans tell of quals that no sample can test */
	ParamListInfo parameters;   /* their values, even for a generic plan; may be NULL */
	Profiles *profiles;
} PriceContext;

/* What the nodes above ask of a node. */
typedef struct RowsWanted
{
	double loops;
	double rows;  /* in each loop, before they stop asking; infinite for all */
	int tie_keys; /* and all further rows that tie with the last on so many keys of its order */
	bool bounded; /* a Limit has told the node how many, as ExecSetTupleBound does */
} RowsWanted;

/* One scan of a plan, over all its loops. */
typedef struct ScanPrice
{
	Oid table; /* for a partition, its root */
	Oid leaf;
	ScanType type;
	const char *index_name; /* the first, if a bitmap has several */
	List *hypo_indexes;     /* those that it uses */
	double loops;
	double pages;
	double rows; /* that it handles */
} ScanPrice;

/* What was measured of a scan node, whatever is asked of it. */
typedef struct ScanFacts ScanFacts;

extern bool is_priced_scan(const PriceContext *context, const Plan *plan);
extern ScanFacts *scan_facts(const PriceContext *context, const Scan *scan);
extern double scan_rows(const ScanFacts *facts);
extern double scan_rows_before_subplans(const ScanFacts *facts);
extern double scan_table_rows(const ScanFacts *facts);
extern ScanPrice scan_price(const ScanFacts *facts, RowsWanted wanted);

#endif
