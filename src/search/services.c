/* Pools the candidates of a table's demands, and works out what each does for every demand. */
#include "search/services.h"

#include <math.h>
#include <stdlib.h>

#include "base/scratch.h"
#include "search/candidates/candidates.h"
#include "search/copy.h"
#include "search/index_cost.h"
#include "search/predict.h"

/* Bounds the time that a table with very many statements takes. */
#define MAX_CANDIDATES 400

typedef struct Proposal
{
	IndexDef index;
	int rank; /* among its demand's */
	double measured;
	double votes; /* of all the demands that propose it: 1 for a first choice, less for others */
} Proposal;

typedef struct Pool
{
	int count;
	Proposal *proposals;
} Pool;

/* The table's indexes by number, and after them the unwanted ones.  NULL past the last. */
const IndexDef *
given_index(const Table *table, int i)
{
	if (i < table->nindexes)
		return &table->indexes[i];
	return i < table->nindexes + table->nunwanted ? &table->unwanted[i - table->nindexes].index
												  : NULL;
}

static const IndexDef *
covering_index(const Table *table, const IndexDef *index)
{
	for (int i = 0; given_index(table, i) != NULL; i++)
		if (index_covers(given_index(table, i), index))
			return given_index(table, i);
	return NULL;
}

/* Would the demand be worth an index that gives this? */
bool
helps_enough(const Demand *demand, Prediction prediction)
{
	return MIN_GAIN * prediction_work(prediction) <= demand->measured &&
		   MIN_PAGE_GAIN * prediction.pages <= (double) demand->scan.counts.pages;
}

/* The planner had its chance with the indexes of the time; only later ones are credited. */
static void
credit_new_indexes(const Table *table, Demand *demand)
{
	const IndexDef *new_arm = NULL;
	double arms = 0;

	for (int arm = 0; arm < demand->narms; arm++)
		demand->arm_baseline[arm] = INFINITY;
	for (int i = 0; given_index(table, i) != NULL; i++)
	{
		const IndexDef *index = given_index(table, i);
		bool is_new = !strings_have(&demand->scan.indexes, index->name);
		Prediction whole = predict(demand, index, WHOLE_SCAN, MODE_ANY);

		if (is_new && helps_enough(demand, whole) && prediction_work(whole) < demand->baseline)
		{
			demand->baseline = prediction_work(whole);
			demand->baseline_entries = whole.entries;
			demand->built = index;
		}
		for (int arm = 0; arm < demand->narms; arm++)
		{
			double work = prediction_work(predict(demand, index, arm, MODE_ANY));

			if (work < demand->arm_baseline[arm] && is_new)
				new_arm = index;
			demand->arm_baseline[arm] = fmin(demand->arm_baseline[arm], work);
		}
	}
	for (int arm = 0; arm < demand->narms; arm++)
		arms += demand->arm_baseline[arm];
	if (new_arm != NULL && MIN_GAIN * arms <= demand->baseline)
	{
		demand->baseline = arms;
		demand->built = new_arm;
	}
}

/* The joins, as bits from 0, whose rows could search the index. */
static int
joins_searching(const IndexDef *index, const TableScan *scan)
{
	int joins = 0;

	for (const Qual *qual = scan->quals; qual < scan->quals + scan->nquals; qual++)
		for (int k = 0; k < index->nkeys && qual->join != 0; k++)
			if (key_searches(&index->keys[k], qual))
				joins |= 1 << (qual->join - 1);
	return joins;
}

/* What the scan measured of the index that it walked outweighs a prediction. */
static bool
was_walked(const TableScan *scan, const IndexDef *existing, const IndexDef *candidate)
{
	return scan_walks_index(scan) && text_compare(existing->name, scan->index_name) == 0 &&
		   index_compare(existing, candidate) == 0;
}

/* Returns the existing index, if one does all that the best candidate would. */
static const IndexDef *
propose(Pool *pool, const Table *table, Demand *demand, int arm)
{
	IndexDef *found;
	int count = demand_candidates(table, demand, arm, &found);

	for (int i = 0; i < count; i++)
	{
		const IndexDef *existing = covering_index(table, &found[i]);

		if (!helps_enough(demand, predict(demand, &found[i], arm, MODE_ANY)))
			continue;
		if (existing == NULL)
			APPEND(pool->proposals, pool->count) =
				(Proposal){found[i], i, demand->measured, 1.0 / (i + 1)};
		if (existing == NULL || i > 0)
			continue;

		/* The planner could have joined that way, and did not.  The scan may have other ways in. */
		int joins = joins_searching(&found[i], &demand->scan) & ~demand->declined_joins;

		if (joins != 0 && arm == WHOLE_SCAN && demand->built == NULL)
		{
			int proposed = pool->count;

			demand->declined_joins |= joins;

			const IndexDef *other = propose(pool, table, demand, arm);

			return other != NULL || pool->count > proposed ? other : existing;
		}

		/* Otherwise a worse index is no cure for a planner that shuns the right one. */
		if (arm != WHOLE_SCAN || !was_walked(&demand->scan, existing, &found[i]))
			return existing;
	}
	return NULL;
}

static int
by_definition(const void *left, const void *right)
{
	const Proposal *a = left;
	const Proposal *b = right;

	ORDER_BY(index_compare(&a->index, &b->index));
	ORDER_BY(COMPARE(a->rank, b->rank));
	return COMPARE(b->measured, a->measured);
}

static int
by_promise(const void *left, const void *right)
{
	const Proposal *a = left;
	const Proposal *b = right;

	ORDER_BY(COMPARE(a->rank, b->rank));
	ORDER_BY(COMPARE(b->measured, a->measured));
	return index_compare(&a->index, &b->index);
}

static int
by_votes(const void *left, const void *right)
{
	ORDER_BY(COMPARE(((const Proposal *) right)->votes, ((const Proposal *) left)->votes));
	return by_promise(left, right);
}

/* Where not all fit, an index that many demands would settle for beats one demand's favourite. */
static void
trim(Pool *pool)
{
	int kept = 0;

	if (pool->count == 0)
		return;
	qsort(pool->proposals, (size_t) pool->count, sizeof(Proposal), by_definition);
	for (int i = 0; i < pool->count; i++)
		if (kept == 0 ||
			index_compare(&pool->proposals[kept - 1].index, &pool->proposals[i].index) != 0)
			pool->proposals[kept++] = pool->proposals[i];
		else
			pool->proposals[kept - 1].votes += pool->proposals[i].votes;
	qsort(pool->proposals, (size_t) kept, sizeof(Proposal), by_votes);
	pool->count = kept < MAX_CANDIDATES ? kept : MAX_CANDIDATES;
	qsort(pool->proposals, (size_t) pool->count, sizeof(Proposal), by_promise);
}

static void
find_services(Table *table, Candidate *candidate)
{
	for (int d = 0; d < table->ndemands; d++)
	{
		Demand *demand = &table->demands[d];

		candidate->reaches[d] = index_serves(&candidate->index, &demand->scan);
		if (demand->at_risk || demand->ignored != NULL || !candidate->reaches[d])
			continue;
		for (int arm = WHOLE_SCAN; arm < demand->narms; arm++)
		{
			Prediction prediction = predict(demand, &candidate->index, arm, MODE_ANY);

			if (!helps_enough(demand, prediction))
				continue;
			APPEND(candidate->services, candidate->nservices) =
				(Service){d, arm, prediction, prediction_work(prediction)};
			demand->has_candidates = true;
		}
	}
}

static Candidate *
add_candidate(Table *table, const IndexDef *index)
{
	Candidate *candidate = &table->candidates[table->ncandidates++];

	*candidate = (Candidate){.index = *index,
							 .table = table,
							 .bytes = index_bytes(table, index),
							 .upkeep = index_upkeep(table, index),
							 .reaches = NEW_ARRAY(bool, table->ndemands)};
	index_copy_parts(&candidate->index);
	find_services(table, candidate);
	return candidate;
}

static int
by_statement(const void *left, const void *right)
{
	const Demand *a = left;
	const Demand *b = right;

	ORDER_BY(COMPARE(a->statement_id, b->statement_id));
	ORDER_BY(scan_compare(&a->scan, &b->scan));
	ORDER_BY(COMPARE(a->scan.counts.pages, b->scan.counts.pages));
	return COMPARE(a->scan.counts.rows_read, b->scan.counts.rows_read);
}

/* Sorts the table's calibrated demands, and fills in its candidates. */
void
table_prepare(Table *table)
{
	Scratch scratch = scratch_begin();
	Pool pool = {0};

	if (table->ndemands > 1)
		qsort(table->demands, (size_t) table->ndemands, sizeof(Demand), by_statement);
	for (int d = 0; d < table->ndemands; d++)
	{
		Demand *demand = &table->demands[d];

		demand->measured = prediction_work((Prediction){(double) demand->scan.counts.pages,
														(double) demand->scan.counts.rows_read, 0});
		demand->baseline_entries = INFINITY;
		demand->baseline = demand->unaided = demand->measured;
		demand->built = NULL;
		demand->declined_joins = 0;
		demand->has_candidates = false;
		if (demand->at_risk)
			continue;
		credit_new_indexes(table, demand);
		demand->unaided = demand->baseline;

		const IndexDef *right = propose(&pool, table, demand, WHOLE_SCAN);

		demand->ignored = demand->built == NULL ? right : NULL;
		for (int arm = 0; arm < demand->narms; arm++)
			propose(&pool, table, demand, arm);
	}
	trim(&pool);
	scratch_leave(scratch);
	table->settled = false;
	table->ncandidates = table->nharms = table->ncures = 0;
	table->companions_left = (int) fmin(COMPANIONS_TRIED * table->ndemands, MAX_COMPANIONS);
	table->candidates = NEW_ARRAY(Candidate, pool.count + table->companions_left);
	for (int c = 0; c < pool.count; c++)
		add_candidate(table, &pool.proposals[c].index);
	scratch_end(scratch);
}

/* The table's candidate for the index, added if need be.  NULL if it exists, or without room. */
Candidate *
table_companion(Table *table, const IndexDef *index)
{
	for (int c = 0; c < table->ncandidates; c++)
		if (index_compare(&table->candidates[c].index, index) == 0)
			return &table->candidates[c];
	if (table->companions_left == 0 || covering_index(table, index) != NULL)
		return NULL;
	table->companions_left--;
	return add_candidate(table, index);
}

static int
by_demand(const void *left, const void *right)
{
	const Service *a = left;
	const Service *b = right;

	ORDER_BY(COMPARE(a->demand, b->demand));
	return COMPARE(a->arm, b->arm);
}

/* NULL if the candidate does too little for that demand. */
Service *
candidate_service(const Candidate *candidate, int demand, int arm)
{
	Service wanted = {.demand = demand, .arm = arm};

	if (!candidate->reaches[demand] || candidate->nservices == 0)
		return NULL;
	return bsearch(&wanted, candidate->services, (size_t) candidate->nservices, sizeof(Service),
				   by_demand);
}

/* Does it have a service for the demand, as a whole or for an arm? */
bool
candidate_serves(const Candidate *candidate, int demand)
{
	for (int arm = WHOLE_SCAN; arm < candidate->table->demands[demand].narms; arm++)
		if (candidate_service(candidate, demand, arm) != NULL)
			return true;
	return false;
}

/* The work of having the candidate, apart from harm that a companion could end. */
double
candidate_cost(const Candidate *candidate)
{
	return candidate->upkeep + candidate->harm;
}

/*
 * The least that it must save in all, to be worth building and keeping.  This does
 * not decide between a narrow index and a wider one: index_size_penalty does.
 */
double
candidate_keep(const Candidate *candidate)
{
	double spared = FREE_INDEX_PAGES + PARTITION_PAGES * candidate->table->partitions;

	return WORK_PER_INDEX_PAGE * fmax(candidate->bytes / PAGE_BYTES - spared, 0);
}

/* What the choice counts a harm as. */
double
harm_work(const Harm *harm)
{
	return HARM_WEIGHT * fmax(harm->added.pages, harm->added.work);
}
