/*
 * Sorts a table's sample as an index would, to see how a walk through it goes.
 *
 * The planner takes the rows that pass a filter to be spread evenly through any
 * order.  They often are not: an account that went quiet has all its rows at the
 * far end of an index on time.  That is the usual way for an index to do harm.
 */
#include "profile/walk.h"

#include <math.h>

#include "utils/sortsupport.h"

#include "base/scratch.h"
#include "profile/evaluate.h"

/* Keys beyond these seldom move a row far. */
#define MAX_WALK_KEYS 3

/* The first so many matches show the usual distance between two. */
#define SPACING_MATCHES 8

/* However short a walk, so many rows are looked at to see whether they share pages. */
#define LOCALITY_ROWS 100

struct SampleOrder
{
	const Sample *sample;
	int nkeys;
	WalkKey keys[MAX_WALK_KEYS];
	int count;          /* 0 if a key could not be evaluated */
	int *rows;          /* numbers of the sample's rows */
	uint8 *shared_keys; /* how many leading keys each has in common with the one before */
};

typedef struct Sorting
{
	int nkeys;
	SampleValues values[MAX_WALK_KEYS];
	SortSupportData support[MAX_WALK_KEYS];
} Sorting;

static int
compare_key(Sorting *sorting, int k, int a, int b)
{
	const SampleValues *key = &sorting->values[k];

	return ApplySortComparator(key->values[a], key->nulls[a], key->values[b], key->nulls[b],
							   &sorting->support[k]);
}

/* Entries with equal keys are in the table's order, as in a B-tree. */
static int
compare_rows(const void *left, const void *right, void *argument)
{
	Sorting *sorting = argument;
	int a = *(const int *) left;
	int b = *(const int *) right;

	for (int k = 0; k < sorting->nkeys; k++)
		ORDER_BY(compare_key(sorting, k, a, b));
	return COMPARE(a, b);
}

static void
sort_sample(SampleOrder *order)
{
	const Sample *sample = order->sample;
	Sorting sorting = {.nkeys = order->nkeys};

	for (int k = 0; k < order->nkeys; k++)
	{
		sorting.values[k] = sample_evaluate(sample, order->keys[k].expression);
		if (sorting.values[k].nknown == 0)
			return;
		sorting.support[k] = (SortSupportData){.ssup_cxt = CurrentMemoryContext,
											   .ssup_collation = order->keys[k].collation,
											   .ssup_nulls_first = order->keys[k].nulls_first};
		PrepareSortSupportFromOrderingOp(order->keys[k].op, &sorting.support[k]);
	}
	order->rows = MemoryContextAlloc(sample->memory, sizeof(int) * sample->nrows);
	order->shared_keys = MemoryContextAllocZero(sample->memory, sample->nrows);
	for (int r = 0; r < sample->nrows; r++)
	{
		bool known = true;

		for (int k = 0; k < order->nkeys; k++)
			known &= sorting.values[k].known[r];
		if (known)
			order->rows[order->count++] = r;
	}
	qsort_interruptible(order->rows, order->count, sizeof(int), compare_rows, &sorting);
	for (int i = 1; i < order->count; i++)
		while (order->shared_keys[i] < order->nkeys &&
			   compare_key(&sorting, order->shared_keys[i], order->rows[i - 1], order->rows[i]) ==
				   0)
			order->shared_keys[i]++;
}

static bool
is_order_of(const SampleOrder *order, const WalkKey *keys, int nkeys)
{
	bool same = order->nkeys == nkeys;

	for (int k = 0; same && k < nkeys; k++)
		same = order->keys[k].op == keys[k].op && order->keys[k].collation == keys[k].collation &&
			   order->keys[k].nulls_first == keys[k].nulls_first &&
			   equal(order->keys[k].expression, keys[k].expression);
	return same;
}

/* With no keys, the table's own order.  NULL if the sample cannot show it. */
const SampleOrder *
sample_order(LeafProfile *leaf, Relation relation, const WalkKey *keys, int nkeys)
{
	nkeys = Min(nkeys, MAX_WALK_KEYS);
	for (int k = 0; k < nkeys; k++)
		if (!can_evaluate(leaf, (Node *) keys[k].expression))
			return NULL;

	Sample *sample = leaf_sample(leaf, relation);

	if (sample == NULL)
		return NULL;
	foreach_ptr (SampleOrder, each, sample->orders)
		if (is_order_of(each, keys, nkeys))
			return each->count > 0 ? each : NULL;

	Scratch scratch = scratch_begin();

	MemoryContextSwitchTo(sample->memory);

	SampleOrder *order = palloc0(sizeof(SampleOrder));

	order->sample = sample;
	order->nkeys = nkeys;
	for (int k = 0; k < nkeys; k++)
	{
		order->keys[k] = keys[k];
		order->keys[k].expression = copyObject(keys[k].expression);
	}
	MemoryContextSwitchTo(scratch.memory);
	sort_sample(order);
	MemoryContextSwitchTo(sample->memory);
	sample->orders = lappend(sample->orders, order);
	scratch_end(scratch);
	return order->count > 0 ? order : NULL;
}

/* Matches without a sample stand for quals that it could not test, which leave out no row. */
static inline bool
is_among(const Matches *matches, int row)
{
	return matches->sample == NULL || row_bit(matches->rows, row);
}

/* Where a match lies: how many entries within the bounds go before it, and before its ties end. */
typedef struct Position
{
	int entries;
	int to_end_of_ties;
} Position;

/* Returns how many matches there are.  *entries is set to the number within the bounds. */
static int
find_positions(const SampleOrder *order, const Matches *bounds, const Matches *passing,
			   int tie_keys, Position *positions, int *entries)
{
	int count = 0;
	int closed = 0;

	*entries = 0;
	for (int i = 0; i <= order->count; i++)
	{
		if (i == order->count || order->shared_keys[i] < tie_keys)
			for (; closed < count; closed++)
				positions[closed].to_end_of_ties = *entries;
		if (i == order->count || !is_among(bounds, order->rows[i]))
			continue;
		++*entries;
		if (is_among(passing, order->rows[i]))
			positions[count++].entries = *entries;
	}
	return count;
}

/*
 * The share of the entries within the bounds that a walk passes before it has
 * the wanted share of the passing rows; negative if the sample has none of those.
 * With tie_keys, it goes on to the last entry that ties on so many keys, as an
 * incremental sort above it must.
 */
double
share_walked_to(const SampleOrder *order, const Matches *bounds, const Matches *passing,
				double wanted_share, int tie_keys)
{
	Position *positions = palloc(sizeof(Position) * order->count);
	int entries;
	int count =
		find_positions(order, bounds, passing, Min(tie_keys, order->nkeys), positions, &entries);

	if (count == 0)
		return -1;

	/* Each match of the sample stands for several of the table, so this can be a fraction. */
	double wanted = wanted_share * count;
	int last = (int) clamp(ceil(wanted), 1, count) - 1;
	int spaced = Min(count, last + SPACING_MATCHES) - 1;
	double spacing =
		spaced > 0 ? (double) (positions[spaced].entries - positions[0].entries) / spaced : entries;

	/*
	 * Evenly spread matches are "spacing" apart from the start.  A first match that
	 * lies much further in than chance would put it shows a stretch with none.
	 */
	double barren = positions[0].entries > 3 * spacing ? positions[0].entries - spacing : 0;
	double walked = order->sample->whole || last >= SPACING_MATCHES ? positions[last].entries
																	: barren + wanted * spacing;

	/* Ties with a sampled neighbour are many in the table; without one, they are few. */
	if (tie_keys > 0 && positions[last].to_end_of_ties > positions[last].entries)
		walked = Max(walked, positions[last].to_end_of_ties);
	pfree(positions);
	return Min(walked / entries, 1);
}

/*
 * How often the next row to fetch lies on another page than the last, which is
 * when an index scan touches a page.  Only the share of the rows that is walked
 * counts: the rest may lie quite otherwise.  Negative if the sample has too few.
 */
double
page_changes_per_row(const SampleOrder *order, const Matches *fetched, double share)
{
	double walked = Max(share * (fetched->sample ? fetched->hits : order->count), LOCALITY_ROWS);
	BlockNumber last = InvalidBlockNumber;
	int rows = 0;
	int changes = 0;

	for (int i = 0; i < order->count && rows < walked; i++)
		if (is_among(fetched, order->rows[i]))
		{
			BlockNumber page = order->sample->pages[order->rows[i]];

			changes += page != last;
			last = page;
			rows++;
		}
	return rows >= SPACING_MATCHES ? (double) changes / rows : -1;
}
