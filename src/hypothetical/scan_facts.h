/* ScanFacts: which rows one scan of a plan walks, fetches and returns. */
#ifndef IDXADVISE_HYPOTHETICAL_SCAN_FACTS_H
#define IDXADVISE_HYPOTHETICAL_SCAN_FACTS_H

#include "hypothetical/index.h"
#include "profile/walk.h"

/* What a plan is priced with. */
typedef struct PriceContext
{
	const HypoPlan *plan;
	const Statement *statement; /* its recorded scans tell of quals that no sample can test */
	ParamListInfo parameters;   /* their values, even for a generic plan; may be NULL */
	Profiles *profiles;
} PriceContext;

/* One index that a scan searches. */
typedef struct IndexSearch
{
	const IndexOptInfo *info;
	const IndexMethod *method;
	List *quals;     /* all that the index applies, with its predicate */
	Matches bounds;  /* the entries that are walked */
	double descents; /* one for each value of a list */
	int fixed_keys;  /* leading keys that have one value */
} IndexSearch;

/* What was measured of a scan node, whatever is asked of it. */
typedef struct ScanFacts
{
	const PriceContext *context;
	const Scan *scan;
	ScanType type;
	LeafProfile *leaf;
	List *searches;            /* IndexSearch */
	const IndexSearch *walked; /* the one, unless it is a sequential or a bitmap scan */
	List *quals;               /* by which rows are fetched */
	Matches fetched;           /* rows that the indexes lead to; all, in a sequential scan */
	Matches passing;           /* those that the filter passes too */
	bool has_filter;
	double before_subplans; /* the share that reaches the filter's subplans */
} ScanFacts;

extern bool is_priced_scan(const PriceContext *context, const Plan *plan);
extern ScanFacts *scan_facts(const PriceContext *context, const Scan *scan);
extern double scan_rows(const ScanFacts *facts);
extern double scan_rows_before_subplans(const ScanFacts *facts);
extern double share_of(const Matches *matches);
extern Matches matches_of(const ScanFacts *facts, List *quals);
extern const SampleOrder *order_of(const ScanFacts *facts);

#endif
