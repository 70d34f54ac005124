/*
 * Predicts the pages and rows that a demand would take through an index.
 *
 * Loops, rows wanted and rows passed are as measured.  The planner's costs
 * play no part: they are wrong just where an index is missing.
 */
#include "search/predict.h"

#include <math.h>
#include <string.h>

#include "search/index_cost.h"
#include "search/selectivity.h"

/* One way to run the scan. */
typedef struct Access
{
	double loops;
	QualSet quals;
	double passing; /* rows a loop that pass all conditions */
	double wanted;  /* of those, rows a loop before it may stop; infinite if never */
	bool in_order;  /* those must be the first in the scan's order */
	double extra;   /* pages a loop that it costs elsewhere in the plan */
} Access;

/* What an index does with an access's quals. */
typedef struct Search
{
	QualSet held;    /* true of all rows in the index */
	QualSet bounds;  /* that limit the walk */
	QualSet applied; /* bounds, and those tested on each entry */
	QualSet cut;     /* row comparisons whose later keys it lacks */
	double descents;
	bool nearest;     /* the walk is by the scan's distance */
	int ordered_keys; /* leading keys of the scan's order that the walk follows */
} Search;

static const Prediction no_use = {INFINITY, 0, 0};

double
prediction_work(Prediction prediction)
{
	return prediction.pages + ROW_WORK * prediction.rows;
}

/* The statement's other pages, once it joins only the rows that it wants. */
double
demand_other_pages(const Demand *demand)
{
	const ScanCounts *counts = &demand->scan.counts;
	double share = 1;

	if (demand->scan.limited && counts->rows_passed > counts->rows_wanted)
		share = (double) counts->rows_wanted / (double) counts->rows_passed;
	return share * demand->other_pages;
}

/* The work of the demand's statement that no index on this table can save. */
double
demand_fixed_work(const Demand *demand)
{
	return NOISE_PAGES * (double) demand->scan.counts.calls + demand_other_pages(demand);
}

/* The quals that every row of a partial index passes, and that need no test. */
static QualSet
held_by_predicate(const TableScan *scan, const IndexDef *index, QualSet quals)
{
	QualSet held = 0;

	for (int t = 0; t < scan->nquals; t++)
		if (quals & QUAL_BIT(t) && index_holds(index, &scan->quals[t]))
			held |= QUAL_BIT(t);
	return held;
}

/* The planner drops a key from an order when it equals a value, but not when it is null. */
static bool
is_constant(const TableScan *scan, QualSet quals, const Key *key)
{
	for (int t = 0; t < scan->nquals; t++)
		if (quals & QUAL_BIT(t) && qual_fixes_key(&scan->quals[t]) &&
			scan->quals[t].kind != QUAL_NULL && key_same(&scan->quals[t].key, key))
			return true;
	return false;
}

/* How many leading keys of the scan's order a walk follows, forwards or backwards. */
static int
count_ordered_keys(const TableScan *scan, const IndexDef *index, QualSet quals)
{
	int matched = 0;
	int backwards = -1;

	for (int k = 0; k < index->nkeys && matched < scan->norder; k++)
	{
		const Key *key = &index->keys[k];
		const Key *wanted = &scan->order[matched];

		if (!key_same(key, wanted))
		{
			if (is_constant(scan, quals, key))
				continue;
			break;
		}
		if (backwards < 0)
			backwards = key->descending != wanted->descending;
		if (text_compare(key->family, wanted->family) != 0 ||
			(key->descending != wanted->descending) != backwards ||
			(key->nulls_first != wanted->nulls_first) != backwards)
			break;
		matched++;
	}
	return matched;
}

/* Do the later keys of a row comparison follow the index's key k? */
static bool
has_later_keys(const IndexDef *index, int k, const Qual *qual)
{
	for (int later = 0; later < qual->nlater_keys; later++)
		if (++k == index->nkeys || !key_same(&index->keys[k], &qual->later_keys[later]))
			return false;
	return true;
}

/*
 * Sorts the quals by what the index does with them.  In a B-tree, quals bound the
 * walk up to the first key that is not fixed.  To keep a walk in order, the planner
 * leaves a list on a key after the first to the filter.
 */
static Search
plan_search(const TableScan *scan, const IndexDef *index, QualSet quals, bool in_order)
{
	Search search = {.held = held_by_predicate(scan, index, quals), .descents = 1};
	bool sorted = index_method(index)->can_order;
	bool bounding = true;

	for (int k = 0; k < index->nkeys; k++)
	{
		bool fixed = false;
		double values = 0;

		for (int t = 0; t < scan->nquals; t++)
		{
			const Qual *qual = &scan->quals[t];

			if (!(quals & QUAL_BIT(t)) || !key_searches(&index->keys[k], qual) ||
				(in_order && k > 0 && qual->kind == QUAL_LIST))
				continue;
			search.applied |= QUAL_BIT(t);
			if (bounding)
				search.bounds |= QUAL_BIT(t);
			if (!has_later_keys(index, k, qual))
				search.cut |= QUAL_BIT(t);
			fixed |= qual_fixes_key(qual);
			if (qual->kind == QUAL_LIST)
				values = qual->list_length > 0 ? qual->list_length : UNKNOWN_LIST_LENGTH;
		}
		if (values > 0 && !fixed)
			search.descents *= values;
		bounding &= !sorted || fixed || values > 0;
	}
	if (sorted && in_order)
		search.ordered_keys = count_ordered_keys(scan, index, quals);
	search.nearest = in_order && index_finds_nearest(index, scan);
	return search;
}

/*
 * The share of the table's pages over which the qual's rows are spread.  As in
 * cost_index(), the square of the correlation interpolates between all of the
 * table and a stretch that holds just those rows.
 */
static double
share_of_pages(const Demand *demand, const Qual *qual)
{
	const KeyStats *stats = qual->key.stats;
	double in_order = 1 - stats->correlation * stats->correlation * (1 - qual->selectivity);

	if (stats->together <= CLUSTERED || (qual->kind != QUAL_EQUAL && qual->kind != QUAL_LIST))
		return in_order;

	/*
	 * Equal values can lie in runs without being in order.  Nulls between a run's
	 * rows stretch it, and each row that starts a run takes one more page.
	 */
	return fmin(in_order,
				qual->selectivity * (1 / (1 - stats->null_share) +
									 (1 - stats->together) * demand->rows / demand->pages));
}

/*
 * The table pages that hold the rows found by these quals, each counted once.
 *
 * The rows lie within P pages: the span of the most clustered qual, and a partly
 * filled page for each run of entries.  If n rows fall on those at random, a page
 * gets none with probability (1 - 1/P)^n, which is about exp(-n/P).  So
 * P * (1 - exp(-n/P)) pages are hit.  This is Cardenas's formula, which the
 * planner's index_pages_fetched() approximates for a table that fits in the cache.
 */
static double
distinct_pages(const Demand *demand, QualSet quals, double rows, double runs)
{
	double span = 1;

	for (int t = 0; t < demand->scan.nquals; t++)
	{
		const Qual *qual = &demand->scan.quals[t];

		if (quals & QUAL_BIT(t) && qual->kind != QUAL_MATCH && qual->key.stats != NULL)
			span = fmin(span, share_of_pages(demand, qual));
	}

	double pages =
		fmin(fmax(span * demand->pages + runs, rows * demand->pages / demand->rows), demand->pages);

	return fmin(rows, -pages * expm1(-rows / pages));
}

/* How nearly a walk follows the table's order: 1 if it never returns to a page. */
static double
walk_locality(const TableScan *scan, const IndexDef *index, QualSet quals)
{
	for (int k = 0; k < index->nkeys; k++)
	{
		const KeyStats *stats = index->keys[k].stats;

		/* Entries with equal keys are in the table's order. */
		if (!is_constant(scan, quals, &index->keys[k]))
			return stats->correlation * stats->correlation;
	}
	return 1;
}

/* The rows that tie on the keys that the index sorts; all of them are read to sort by the rest. */
static double
ties(const TableScan *scan, int ordered_keys, double rows)
{
	for (int k = 0; k < ordered_keys; k++)
		rows *= scan->order[k].stats->top_share;
	return ordered_keys < scan->norder ? rows + 1 : 0;
}

/* Does the qual shut out the rows that come first in this key's order? */
static bool
skips_start(const Qual *qual, const Key *order)
{
	return qual->kind == QUAL_RANGE && key_same(&qual->key, order) && qual->op != NULL &&
		   strchr(qual->op, order->descending ? '<' : '>') != NULL;
}

/*
 * The share of an ordered walk that lies before a cursor.  Written as
 * a > x OR (a = x AND b > y), a cursor is no index qual, so the walk starts at
 * the beginning of the index and fetches every row before it.
 */
static double
share_before_cursor(const TableScan *scan)
{
	double before = 0;

	for (int or_clause = 1, arms; (arms = scan_arms(scan, or_clause)) > 0; or_clause++)
	{
		int on_key = 0; /* the arms that test the first key of the order, as bits */
		double after = 1;

		for (const Qual *qual = scan->quals; qual < scan->quals + scan->nquals; qual++)
			if (qual->or_clause == or_clause && key_same(&qual->key, scan->order))
			{
				on_key |= 1 << qual->arm;
				if (skips_start(qual, scan->order))
					after = fmin(after, qual->selectivity);
			}
		if (on_key == (1 << arms) - 1)
			before = fmax(before, 1 - after);
	}
	return before;
}

/* Does a bound on the first key of the order say where the walk starts? */
static bool
bounds_order(const TableScan *scan, const Search *search)
{
	for (int t = 0; t < scan->nquals; t++)
		if (search->bounds & QUAL_BIT(t) && skips_start(&scan->quals[t], scan->order))
			return true;
	return false;
}

/* The share of the bounded entries that is walked before the access has what it wants. */
static double
share_walked(const TableScan *scan, const Access *access, const Search *search, double entries)
{
	double wanted = access->wanted;

	if (access->in_order && search->ordered_keys == 0 && !search->nearest)
		return 1;
	if (search->ordered_keys > 0)
		wanted += ties(scan, search->ordered_keys, access->passing);

	double share = wanted / access->passing;

	if (search->ordered_keys > 0 && !bounds_order(scan, search))
		share += share_before_cursor(scan);
	if (access->passing <= DENSE_MATCHES * entries)
		share *= UNEVEN_WALK;
	return fmin(share, 1);
}

/* A scan that walked this order has seen how far in its rows lie, unless a qual leads there. */
static double
share_seen_walked(const Demand *demand, const Access *access, const Search *search, double entries)
{
	const TableScan *scan = &demand->scan;

	if (!access->in_order || !scan_walks_index(scan) || !scan_stops_early(&demand->scan.counts))
		return 0;
	for (int t = 0; t < scan->nquals; t++)
		if ((search->bounds | search->held) & QUAL_BIT(t) &&
			!qual_keeps_nearly_all(&scan->quals[t]) &&
			!(scan->quals[t].indexed && scan->quals[t].kind == QUAL_NOT_NULL))
			return 0;
	return fmin((double) scan->counts.rows_read / access->loops / entries, 1);
}

/*
 * The table pages read through an index that finds ranges of them.  In a table
 * that is in the key's order, the matches are one stretch, rounded out to whole
 * ranges.  But about 1 - correlation of the rows are out of place, and one such
 * row makes its range match nearly any search.
 */
static double
range_pages(const Demand *demand, const Search *search, int pages_per_range)
{
	double rows_per_range = pages_per_range * demand->rows / demand->pages;
	double share = 1;

	for (int t = 0; t < demand->scan.nquals; t++)
	{
		const Qual *qual = &demand->scan.quals[t];

		if (search->bounds & QUAL_BIT(t))
			share = fmin(share, demand_selectivity(demand, QUAL_BIT(t)) -
									expm1((qual->key.stats->correlation - 1) * rows_per_range));
	}
	return fmin(share * demand->pages + search->descents * pages_per_range, demand->pages);
}

/*
 * The share of the table's rows that an index finds by these quals.  Without the
 * later keys of a row comparison, it finds all that tie with the bound on the first.
 */
static double
share_found(const Demand *demand, const Search *search, QualSet quals)
{
	double share = demand_selectivity(demand, quals);

	for (int t = 0; t < demand->scan.nquals; t++)
		if (quals & search->cut & QUAL_BIT(t))
			share = fmax(share, demand_selectivity(demand, quals & ~search->cut) /
									demand->scan.quals[t].key.stats->distinct);
	return share;
}

static Prediction
cheaper(Prediction a, Prediction b)
{
	return prediction_work(b) < prediction_work(a) ? b : a;
}

/*
 * The cheapest of the allowed ways to run one search.  For one loop:
 *
 *   entries  rows that pass the bounds, which is the stretch of the index to walk
 *   found    of those, rows that pass the quals on later keys too, and are fetched
 *   pages    the table pages that hold them
 *   share    how much of the walk is done before the statement has what it wants
 *
 * A bitmap scan walks all the entries and visits each page once.  An index scan
 * can stop early, but touches a page again whenever the next entry is on another
 * one: once for each row if the key is scattered, once for each page if it is in
 * the table's order.  An index-only scan skips the pages that are all-visible.
 */
static Prediction
predict_search(const Demand *demand, const IndexDef *index, const Access *access, Search search,
			   Modes modes)
{
	const TableScan *scan = &demand->scan;
	const IndexMethod *method = index_method(index);
	IndexSize size = index_size(index, demand->rows, demand->pages);
	bool index_only = modes & MODE_INDEX_ONLY && index_returns_all(index, scan);
	Prediction best = no_use;

	/* With nothing to search for and no early end, all that an index can be is a smaller table. */
	if ((search.bounds | search.held) == 0 && search.ordered_keys == 0 && !search.nearest &&
		!(index_only && COVERING_MIN_GAIN * size.pages <= demand->pages))
		return best;

	double rows = size.entries;
	QualSet found_by = search.applied | search.held;
	double found = clamp(demand->rows * share_found(demand, &search, found_by), access->passing,
						 fmax(rows, access->passing));
	double entries = clamp(demand->rows * share_found(demand, &search, search.bounds | search.held),
						   found, fmax(rows, found));
	double pages = distinct_pages(demand, found_by, found, search.descents);
	double share = fmax(share_walked(scan, access, &search, entries),
						share_seen_walked(demand, access, &search, entries));
	double walk = search.nearest ? method->nearest_pages(size, share * entries)
								 : method->search_pages(size, search.descents, share * entries);
	double locality = walk_locality(scan, index, access->quals);
	double fetches = share * (locality * pages + (1 - locality) * found);

	if (method->pages_per_range > 0)
	{
		pages = range_pages(demand, &search, method->pages_per_range);
		found = pages * demand->rows / demand->pages;
	}
	if (modes & MODE_BITMAP && (search.bounds | search.held) != 0)
	{
		double fetched = access->in_order ? 1 : share;

		best = (Prediction){method->search_pages(size, search.descents, entries) + fetched * pages,
							fetched * found, entries};
	}
	if (modes & MODE_INDEX && method->can_walk)
		best = cheaper(best, (Prediction){walk + fetches, share * found, share * entries});
	if (index_only)
		best =
			cheaper(best, (Prediction){walk + (1 - demand->visible) * fetches,
									   (1 - (1 - INDEX_ONLY_ROW) * demand->visible) * share * found,
									   share * entries});
	return (Prediction){access->loops * (best.pages + access->extra), access->loops * best.rows,
						access->loops * best.entries};
}

static Prediction
predict_access(const Demand *demand, const IndexDef *index, const Access *access, Modes modes)
{
	Prediction best = predict_search(
		demand, index, access, plan_search(&demand->scan, index, access->quals, false), modes);

	if (access->in_order && modes & MODE_ORDERED)
		best = cheaper(best, predict_search(demand, index, access,
											plan_search(&demand->scan, index, access->quals, true),
											modes));
	return best;
}

static Access
access_by(const Demand *demand, double loops, QualSet quals, double selectivity)
{
	return (Access){.loops = fmax(loops, 1),
					.quals = quals,
					.passing = demand->rows * selectivity,
					.wanted = INFINITY};
}

/* The scan runs as often as it did, with the same quals. */
static Access
measured_access(const Demand *demand)
{
	const TableScan *scan = &demand->scan;
	Access access = access_by(demand, (double) scan->counts.loops, demand_quals(demand, 0, 0, 0),
							  demand->passing);
	bool ordered = scan->norder > 0 || scan->nearest != NULL;

	/* Under a sort that no index can replace, a LIMIT does not end the scan. */
	if ((scan->limited && ordered) || (scan_stops_early(&demand->scan.counts) && !scan->grouped))
	{
		access.wanted = fmax((double) scan->counts.rows_wanted / access.loops, 1);
		access.in_order = ordered;
	}
	return access;
}

/* The join is turned round: the scan runs once a call, and its rows look up their partners. */
static Access
turned_access(const Demand *demand)
{
	QualSet quals = demand_quals(demand, 0, 0, 0);

	for (int t = 0; t < demand->scan.nquals; t++)
		if (demand->scan.quals[t].source == SOURCE_JOIN)
			quals &= ~QUAL_BIT(t);

	Access access = access_by(demand, (double) demand->scan.counts.calls, quals,
							  demand_selectivity(demand, quals));

	access.extra = PARTNER_LOOKUP * access.passing;
	return access;
}

/* A join above the scan becomes a nested loop, which searches for each row of its other side. */
static Access
join_access(const Demand *demand, int join)
{
	const ScanCounts *counts = &demand->scan.counts;
	QualSet keys = demand_quals(demand, join, 0, 0);
	Access access =
		access_by(demand, (double) counts->probes[join - 1], demand_quals(demand, 0, 0, 0) | keys,
				  demand->passing * demand_selectivity(demand, keys));

	if (demand->scan.semi_joins & 1 << (join - 1))
		access.wanted = 1;
	else
		access.passing = fmax(access.passing, (double) counts->matches[join - 1] / access.loops);
	return access;
}

/* With an arm, the index serves that arm of the demand's OR, as one part of a bitmap. */
Prediction
predict(const Demand *demand, const IndexDef *index, int arm, Modes modes)
{
	const TableScan *scan = &demand->scan;
	Access measured = measured_access(demand);

	if (!index_serves(index, scan))
		return no_use;
	if (arm != WHOLE_SCAN)
	{
		QualSet quals = demand_quals(demand, 0, demand->or_clause, arm);
		Access access = access_by(demand, measured.loops, measured.quals | quals,
								  demand->passing / demand->narms);

		if ((plan_search(scan, index, access.quals, false).applied & quals) == 0)
			return no_use;
		return predict_access(demand, index, &access, modes & MODE_BITMAP);
	}

	Prediction best = predict_access(demand, index, &measured, modes);
	Access turned = turned_access(demand);

	if (turned.quals != measured.quals)
		best = cheaper(best, predict_access(demand, index, &turned, modes));
	for (int join = 1; join <= MAX_JOINS && modes & MODE_JOINED; join++)
		if (demand_quals(demand, join, 0, 0) != 0 && !(demand->declined_joins & 1 << (join - 1)))
		{
			Access access = join_access(demand, join);

			if (plan_search(scan, index, access.quals, false).bounds &
				demand_quals(demand, join, 0, 0))
				best = cheaper(best, predict_access(demand, index, &access, modes));
		}
	return best;
}
