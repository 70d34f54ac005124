/* Scores indexes by their predicted work and their size, and keeps the best few. */
#include "search/candidates/shortlist.h"

#include <math.h>
#include <stdlib.h>

#include "search/index_cost.h"
#include "search/predict.h"

#define MAX_KEYS 8
#define MAX_KEPT 10

/* The few best with one first key must leave room for others, should the planner refuse them. */
#define MAX_KEPT_PER_LEAD 6

double
shortlist_work(const Shortlist *shortlist, const IndexDef *index)
{
	return prediction_work(predict(shortlist->demand, index, shortlist->arm, MODE_ANY)) +
		   demand_fixed_work(shortlist->demand);
}

static bool
is_buildable(const IndexDef *index)
{
	for (int k = 0; k < index->nkeys; k++)
		if (index->keys[k].stats->fails ||
			(index->keys[k].stats->too_wide && index_method(index)->can_return))
			return false;
	for (int p = 0; p < index->npredicate; p++)
		if (index->predicate[p].key.stats->fails)
			return false;
	return index->nkeys > 0 && index->nkeys <= MAX_KEYS;
}

static bool
predicate_pays(const Table *table, const IndexDef *index)
{
	IndexDef whole = *index;
	const Qual *qual = index->predicate;

	/*
	 * A test has no other values that later statements could ask for, and no key
	 * can search an exception.  But leaving out a key's own nulls only saves space.
	 */
	if ((qual_is_test(qual) || qual->kind == QUAL_EXCEPT) &&
		!(qual->kind == QUAL_NOT_NULL && key_same(index->keys, &qual->key)))
		return true;
	whole.npredicate = 0;
	return index_bytes(table, &whole) - index_bytes(table, index) >= PARTIAL_MIN_SAVING ||
		   index_upkeep(table, &whole) - index_upkeep(table, index) >= PARTIAL_MIN_UPKEEP;
}

void
shortlist_keep(Shortlist *shortlist, const IndexDef *index)
{
	double work = shortlist_work(shortlist, index);
	double bytes = index_bytes(shortlist->table, index);

	if (!isinf(work))
		APPEND(shortlist->scored, shortlist->nscored) =
			(Scored){*index, work, bytes, work * index_size_penalty(index, bytes)};
}

void
shortlist_consider(Shortlist *shortlist, const IndexDef *index)
{
	if (is_buildable(index) && (index->npredicate == 0 || predicate_pays(shortlist->table, index)))
		shortlist_keep(shortlist, index);
}

/* Is the table only appended to, as far as its recorded writes show? */
static bool
keeps_its_order(const TableNote *writes)
{
	return writes == NULL || (double) (writes->updated + writes->deleted) <=
								 RANGES_MAX_CHURN * (double) writes->inserted;
}

/*
 * An index of page ranges is so small that its score would forgive it much more
 * work.  It stays only if the best index of rows is hardly better, and far larger.
 * One that copies all the scan's columns is left to compete by its score.
 */
void
drop_poor_range_indexes(Shortlist *shortlist)
{
	Scored best = {.score = INFINITY};
	int kept = 0;

	for (const Scored *each = shortlist->scored; each < shortlist->scored + shortlist->nscored;
		 each++)
		if (index_method(&each->index)->pages_per_range == 0 && each->score < best.score &&
			!index_returns_all(&each->index, &shortlist->demand->scan))
			best = *each;
	for (const Scored *each = shortlist->scored; each < shortlist->scored + shortlist->nscored;
		 each++)
		if (index_method(&each->index)->pages_per_range == 0 ||
			(each->work <= RANGES_MAX_LOSS * best.work &&
			 RANGES_MIN_SHRINK * each->bytes <= best.bytes &&
			 keeps_its_order(shortlist->table->writes)))
			shortlist->scored[kept++] = *each;
	shortlist->nscored = kept;
}

static int
by_score(const void *left, const void *right)
{
	const Scored *a = left;
	const Scored *b = right;

	ORDER_BY(COMPARE(a->score, b->score));
	return index_compare(&a->index, &b->index);
}

/* The best one without the order stays in any case: some statements cannot take an index's. */
void
shortlist_trim(Shortlist *shortlist)
{
	const TableScan *scan = &shortlist->demand->scan;
	bool has_unordered = false;
	int kept = 0;

	if (shortlist->nscored > 1)
		qsort(shortlist->scored, (size_t) shortlist->nscored, sizeof(Scored), by_score);

	Scored *best = NULL;

	for (int i = 0; i < shortlist->nscored && (kept < MAX_KEPT || !has_unordered); i++)
	{
		const IndexDef *index = &shortlist->scored[i].index;
		int same_lead = 0;
		bool repeated = false;

		for (int k = 0; k < kept; k++)
		{
			same_lead += key_same(best[k].index.keys, index->keys);
			repeated |= index_compare(&best[k].index, index) == 0;
		}

		bool first_unordered =
			!has_unordered && (scan->norder == 0 || !index_has_key(index, scan->order));

		if (first_unordered || (!repeated && same_lead < MAX_KEPT_PER_LEAD && kept < MAX_KEPT))
			APPEND(best, kept) = shortlist->scored[i];
		has_unordered |= first_unordered;
	}
	shortlist->scored = best;
	shortlist->nscored = kept;
}
