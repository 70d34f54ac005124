/*
 * The problem that advising solves: statements, the demands that they make on
 * tables, and candidate indexes.  Cost is counted in "work": pages touched, plus
 * a share of a page for each row handled.
 *
 * The structs that are only named here belong to the server's side, and the
 * search never reads them.
 */
#ifndef IDXADVISE_SEARCH_WORKLOAD_H
#define IDXADVISE_SEARCH_WORKLOAD_H

#include "search/constants.h"
#include "search/demand.h"

#define WHOLE_SCAN (-1)

/* Of a statement or a part of it, over all its recorded calls. */
typedef struct Price
{
	double pages;
	double work;
} Price;

/* What planning a demand's statement showed of a candidate.  See service_work. */
typedef enum Answer
{
	ANSWER_NOT_ASKED,
	ANSWER_USED,
	ANSWER_USED_AT_LOWER_COST, /* only under a lower random_page_cost */
	ANSWER_OUTDONE,            /* the planner prefers another candidate, which does well */
	ANSWER_UNPLANNED,          /* no plan could tell, but the prediction is good beyond doubt */

	/* With these the candidate does not serve the demand. */
	ANSWER_DECLINED,         /* the planner does not use it */
	ANSWER_USED_POORLY,      /* the plan that uses it gains too little */
	ANSWER_UNPROVABLE,       /* a generic plan could not prove its predicate */
	ANSWER_UNPLANNED_DOUBTED /* no plan could tell, and the prediction leaves doubt */
} Answer;

/* What a candidate does for a demand, as a whole or for one arm of its OR. */
typedef struct Service
{
	int demand;
	int arm; /* WHOLE_SCAN, or an arm */
	Prediction prediction;
	double work; /* as predicted, until a plan that uses the candidate has been priced */
	bool priced;
	Answer answer;
} Service;

/* Why a candidate may not be chosen, whatever it would serve. */
typedef enum Exclusion
{
	NOT_EXCLUDED,
	EXCLUDED_UNBUILDABLE,  /* the server does not take its DDL */
	EXCLUDED_NEEDLESS,     /* something other than an index does its work */
	EXCLUDED_OUT_OF_ROUNDS /* there is no time left to ask the planner about it */
} Exclusion;

/* The planner takes a candidate for a statement, and makes that statement slower by it. */
typedef struct Harm
{
	struct StatementInfo *statement;
	struct Candidate *culprit;
	Price added;
	struct Candidate *companion; /* if this is chosen too, the planner takes it instead */
} Harm;

typedef struct Candidate
{
	IndexDef index;
	struct Table *table;
	double bytes;
	double upkeep; /* work that the measured writes would pay */
	double harm;   /* work that it adds to statements that no companion saves */
	int nservices;
	Service *services; /* by demand */
	bool *reaches;     /* by demand: it gives the scan a way in, whether or not that helps */
	Exclusion excluded;
	bool asked; /* some statement has been planned with it */
	bool chosen;
	bool chosen_freely; /* in the last choice without limits, which the next starts from */
	bool wanted;        /* in the choice that stood without limits */

	/* For the server's side */
	bool inspected; /* nothing in its keys would fail its build */
	struct Advice *advice;
	struct HypoIndex *hypo;
	struct ErrorData *refusal; /* why the server does not take its DDL */
} Candidate;

/* An index that does not exist, and is not to be advised.  The search takes it for a new one. */
typedef struct Unwanted
{
	IndexDef index;

	/* For the server's side */
	int verdict;
	const char *why;
} Unwanted;

/* Of each demand's best candidates, so many are planned as companions. */
#define COMPANIONS_TRIED 3

/* The most room that a table's candidates keep for companions, which are found later. */
#define MAX_COMPANIONS 16

typedef struct Table
{
	const char *schema;
	const char *name;
	double rows; /* of all partitions */
	double pages;
	double sample_rows; /* of the partition that the keys' statistics describe */
	int partitions;
	int nindexes;
	IndexDef *indexes;       /* valid ones, with statistics */
	const TableNote *writes; /* may be NULL */
	int nunwanted;
	Unwanted *unwanted;
	int ndemands;
	Demand *demands;
	int ncandidates;
	Candidate *candidates;
	int companions_left;
	int nharms;
	Harm *harms;
	int ncures;
	int cures[MAX_COMPANIONS]; /* the harms that have a companion, by number */
	bool settled; /* no candidate or service has changed since it was last chosen for */
	struct TableProfile *profile;
} Table;

/* Demands are sorted when their table is prepared, so they are referred to by number. */
typedef struct DemandRef
{
	Table *table;
	int demand;
} DemandRef;

/* A table that a statement joins, and the columns of it that the statement names. */
typedef struct JoinedTable
{
	Table *table;
	Strings columns;
} JoinedTable;

/* What a statement's plans did with one candidate that the planner was shown. */
typedef struct CandidateUse
{
	Candidate *candidate;
	bool used;
	bool table_scanned;      /* if not, the example's values pruned the table away */
	bool provable;           /* its predicate holds in a generic plan too */
	Price price;             /* of the scans that use it */
	Price saves;             /* beside the other candidates; see weigh_uses */
	struct Planned *without; /* the plan that this was weighed against; NULL for the old one */
} CandidateUse;

/* A statement, as planned with some candidates. */
typedef struct Planned
{
	int nuses;
	CandidateUse *uses;
	Price price;
	double cost;           /* the planner's own, which says only how it ranks plans */
	uint64_t weighed_with; /* bit u: uses[u] was chosen when they were last weighed */
	bool rival_examined;   /* see close_rival */
} Planned;

/* One recorded statement while it is advised. */
typedef struct StatementInfo
{
	const Record *record;
	int ndemands;
	DemandRef *demands;
	bool joins_known;
	int njoined;
	JoinedTable *joined;   /* none if it reads only one table, once */
	const char *unplanned; /* why it could not be planned again; NULL if it could, or untried */
	Price before;          /* with no candidate; known once it has been planned */
	Planned *plan;         /* with the candidates that are chosen; NULL if none could attract it */

	/* For the server's side */
	const struct Advising *advising;
	struct Baseline *baseline;
	double page_cost_ratio; /* of its random_page_cost to its seq_page_cost */
	int verdict;            /* a Verdict */
	const char *detail;
	bool index_unused; /* an index could serve it, but the planner does not take that */
} StatementInfo;

typedef struct Limits
{
	int indexes;
	double bytes;
} Limits;

static inline Demand *
demand_at(const DemandRef *ref)
{
	return &ref->table->demands[ref->demand];
}

#endif
