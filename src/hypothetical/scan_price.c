/*
 * Prices one scan of a plan, in pages touched and rows handled, from its facts and
 * from how many of its rows are wanted.  docs/pricing.md has the formulas.
 */
#include "hypothetical/scan_price.h"

#include <math.h>

#include "access/htup_details.h"
#include "catalog/pg_statistic.h"
#include "utils/lsyscache.h"

#include "describe/opclasses.h"
#include "profile/imported.h"

/* Sorting the sample is not worth it to place fewer fetches than this. */
#define FEW_FETCHES 10

/* A filter that passes a smaller share of a walk's rows can leave long stretches without any. */
#define FEW_MATCHES 0.1

static bool
orders_by_distance(const Scan *scan)
{
	return (IsA(scan, IndexScan) && ((IndexScan *) scan)->indexorderby != NIL) ||
		   (IsA(scan, IndexOnlyScan) && ((IndexOnlyScan *) scan)->indexorderby != NIL);
}

/*
 * Does it walk a new index for the first few matches of a filter, in a table that we know only
 * from a profile?  Nothing then shows how far off they lie, or how scattered the rows on the way
 * are.  That is how a new index most often does harm, so we expect half the walk, at a page a row.
 */
static bool
walks_blind(const ScanFacts *facts, RowsWanted wanted)
{
	const IndexSearch *search = facts->walked;

	return search != NULL && !isinf(wanted.rows) &&
		   share_of(&facts->passing) < FEW_MATCHES * share_of(&search->bounds) &&
		   imported_profile(facts->leaf->relid) != NULL &&
		   hypo_plan_hypo_index(facts->context->plan, search->info->indexoid) != NULL;
}

/* The share of a whole loop that the scan runs before it has the rows that are wanted. */
static double
share_run(const ScanFacts *facts, RowsWanted wanted)
{
	double even = wanted.rows / scan_rows(facts);

	if (even >= 1)
		return 1;
	if (walks_blind(facts, wanted))
		return Max(even, 0.5);

	const Matches *bounds = facts->walked ? &facts->walked->bounds : &facts->fetched;
	bool skips_rows = facts->passing.share < bounds->share;

	/* With a bound that the sample cannot test, its rows are not those of the walk. */
	if ((!skips_rows && wanted.tie_keys == 0) || bounds->other_share < 1)
		return even;

	const SampleOrder *order = order_of(facts);
	double walked =
		order ? share_walked_to(order, bounds, &facts->passing, even, wanted.tie_keys) : -1;

	return walked >= 0 ? walked : even;
}

/* How nearly the rows with one value of an untested key lie together, from 0 to 1. */
static double
clustering_of(const ScanFacts *facts)
{
	const IndexSearch *search = linitial(facts->searches);
	double most = 0;

	for (int k = 0; k < Min(search->fixed_keys + 1, search->info->nkeycolumns); k++)
		if (search->info->indexkeys[k] > 0 && (k == 0 || k < search->fixed_keys))
		{
			HeapTuple statistics =
				column_statistics(facts->leaf->relid, (AttrNumber) search->info->indexkeys[k]);

			/* A column with one value, as a partition's key often has, is always in order. */
			if (statistics != NULL && ((Form_pg_statistic) GETSTRUCT(statistics))->stadistinct != 1)
				most = Max(most, statistics_correlation(statistics));
		}
	return most * most;
}

/* The table pages that hold the rows which the indexes lead to, each counted once. */
static double
pages_holding(const ScanFacts *facts)
{
	const LeafSize *size = &facts->leaf->size;
	const Matches *fetched = &facts->fetched;
	double rows = size->rows * share_of(fetched);
	double packed = Min(rows, rows * size->pages / size->rows + 1);
	double tested = clamp(size->rows * fetched->share * fetched->pages_per_row, packed,
						  Max(size->pages, packed));

	if (fetched->other_share >= 1)
		return tested;

	/* The other quals pick rows at random from those pages, unless their key is clustered. */
	double scattered = -tested * expm1(-rows / tested);
	double clustering = clustering_of(facts);

	return clustering * packed + (1 - clustering) * Max(scattered, packed);
}

/*
 * An index of page ranges keeps each range's lowest and highest value.  It leads
 * to a range if each of its quals could pass there, even on different rows.
 */
static double
pages_in_ranges(const ScanFacts *facts, const IndexSearch *search)
{
	const LeafSize *size = &facts->leaf->size;
	const Sample *sample = facts->fetched.sample;
	int range = search->method->pages_per_range;
	double clustering = clustering_of(facts);
	double pages = size->pages * (1 - clustering * (1 - share_of(&facts->fetched)));
	List *each = NIL;
	int ranges = 0;
	int found = 0;

	if (sample == NULL || facts->fetched.other_share < 1 || search->fixed_keys > 0)
		return Min(pages + range, size->pages);
	foreach_ptr (Node, qual, search->quals)
	{
		Matches matches = matches_of(facts, list_make1(qual));

		/* A qual that the sample cannot test could pass anywhere. */
		if (matches.sample != NULL)
			each = lappend(each, matches.rows);
	}
	for (int first = 0, end = 0; first < sample->nrows; first = end, ranges++)
	{
		bool could_pass = true;

		while (end < sample->nrows && sample->pages[end] / range == sample->pages[first] / range)
			end++;
		foreach_ptr (const uint64, bits, each)
		{
			int r = first;

			while (r < end && !row_bit(bits, r))
				r++;
			could_pass &= r < end;
		}
		found += could_pass;
	}
	return Min(Max(size->pages * found / ranges, pages_holding(facts) + range), size->pages);
}

static double
index_pages(const ScanFacts *facts, const IndexSearch *search, double share)
{
	const IndexMethod *method =
		search->method->known ? search->method : index_method_named(DEFAULT_METHOD);
	IndexSize size = {Max(search->info->pages, 1), Max(search->info->tuples, 1)};
	double entries = facts->leaf->size.rows * Max(share_of(&search->bounds), 0) * share;

	if (method->share_always_read != NULL)
		size.always_read =
			size.pages * method->share_always_read(family_name(search->info->opfamily[0]));
	if (orders_by_distance(facts->scan) && method->nearest_pages != NULL)
		return method->nearest_pages(size, entries);
	return method->search_pages(size, Max(search->descents * share, 1), entries);
}

/* An index scan touches a page again whenever it comes back to it from another. */
static double
pages_fetched_in_order(const ScanFacts *facts, double share, RowsWanted wanted)
{
	double fetches = share * facts->leaf->size.rows * share_of(&facts->fetched);
	const IndexSearch *search = linitial(facts->searches);
	double once = pages_holding(facts) / (facts->leaf->size.rows * share_of(&facts->fetched));

	/* Entries with equal keys are in the table's order. */
	if (search->fixed_keys == search->info->nkeycolumns)
		return Max(fetches * once, Min(fetches, 1));
	if (walks_blind(facts, wanted))
		return fetches;

	const SampleOrder *order =
		fetches * wanted.loops > FEW_FETCHES && facts->fetched.other_share >= 1 ? order_of(facts)
																				: NULL;
	double changes = order ? page_changes_per_row(order, &facts->fetched, share) : -1;

	if (changes < 0)
	{
		int key = search->info->indexkeys[search->fixed_keys];
		double correlation =
			key > 0 && search->method->can_order
				? statistics_correlation(column_statistics(facts->leaf->relid, (AttrNumber) key))
				: 0;

		changes = 1 - correlation * correlation * (1 - once);
	}
	return Max(fetches * changes, Min(fetches, 1));
}

ScanPrice
scan_price(const ScanFacts *facts, RowsWanted wanted)
{
	const LeafSize *size = &facts->leaf->size;
	const IndexSearch *first = facts->searches != NIL ? linitial(facts->searches) : NULL;
	double share = share_run(facts, wanted);
	ScanPrice price = {.table = facts->leaf->root,
					   .leaf = facts->leaf->relid,
					   .type = facts->type,
					   .loops = wanted.loops,
					   .share = share,
					   .rows = share * size->rows * share_of(&facts->fetched)};

	Assert((first == NULL) == (facts->type == SCAN_SEQUENTIAL));
	if (first == NULL)
		price.pages = Max(share * size->pages, Min(size->pages, 1));
	else if (first->method->pages_per_range > 0)
	{
		price.pages = share * pages_in_ranges(facts, first);
		price.rows = price.pages * size->rows / Max(size->pages, 1);
	}
	else if (facts->type == SCAN_BITMAP)
		price.pages = share * pages_holding(facts);
	else if (facts->type == SCAN_INDEX || size->visible < 1)
		price.pages = pages_fetched_in_order(facts, share, wanted) *
					  (facts->type == SCAN_INDEX ? 1 : 1 - size->visible);

	double entries = 0;

	foreach_ptr (const IndexSearch, search, facts->searches)
	{
		HypoIndex *hypo = hypo_plan_hypo_index(facts->context->plan, search->info->indexoid);

		/* A bitmap is built whole, however few of its rows are then wanted. */
		double walked = facts->type == SCAN_BITMAP ? 1 : share;

		price.pages += index_pages(facts, search, walked);
		entries += walked * size->rows * share_of(&search->bounds);
		if (hypo != NULL)
			price.hypo_indexes = list_append_unique_ptr(price.hypo_indexes, hypo);
		if (search == first && hypo == NULL)
			price.index_name = get_rel_name(whole_of(search->info->indexoid));
	}
	price.pages *= wanted.loops;
	price.rows = wanted.loops * Max(price.rows, entries);
	return price;
}
