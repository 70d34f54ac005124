/* The B-tree: sorted entries of whole values, which rows with equal keys can share. */
#include <math.h>

#include "search/constants.h"
#include "search/methods/tree.h"

/* A leaf as nbtsort.c builds it: filled to 90%, with posting lists of up to a tenth of a page. */
#define LEAF_BYTES (0.9 * (PAGE_BYTES - 40))
#define MAX_POSTING_BYTES 800.0
#define ROW_POINTER 6    /* sizeof(ItemPointerData) */
#define INNER_PAGES 1.01 /* all pages, for each leaf */

/* Rows with equal keys share an entry, where the types and the lack of INCLUDE allow. */
static double
bytes_per_row(const IndexDef *index, double rows)
{
	double entry = entry_bytes(index);
	double combinations = 1;
	double most = 1;
	bool deduplicates = index->nincluded == 0;

	for (int k = 0; k < index->nkeys; k++)
	{
		const KeyStats *stats = index->keys[k].stats;

		deduplicates &= stats->deduplicates;
		combinations *= stats->distinct;
		most = fmax(most, stats->distinct);
	}
	if (!deduplicates)
		return entry + LINE_POINTER;

	/* The combinations that occur, if each row draws one at random. */
	double groups = clamp(-combinations * expm1(-rows / combinations), fmin(most, rows), rows);
	double per_entry = clamp(rows / groups, 1, fmax((MAX_POSTING_BYTES - entry) / ROW_POINTER, 1));

	/* An entry for one row has no posting list, and one for two rows lists both. */
	double postings = per_entry < 2 ? 2 * ROW_POINTER * (per_entry - 1) : ROW_POINTER * per_entry;

	return (entry + LINE_POINTER + postings) / per_entry;
}

static double
btree_pages(const IndexDef *index, double rows, double table_pages)
{
	return INNER_PAGES * rows * fmin(bytes_per_row(index, fmax(rows, 1)) / LEAF_BYTES, 1);
}

/* A descent touches one page on each level, the leaf included. */
static double
btree_search_pages(IndexSize size, double descents, double entries)
{
	double height = ceil(log(fmax(size.pages, 1)) / log(INNER_FANOUT));

	return descents * (height + 1) + leaf_pages(size, entries);
}

const IndexMethod btree_method = {
	.name = DEFAULT_METHOD,
	.known = true,
	.can_order = true,
	.can_return = true,
	.can_walk = true,
	.write_pages = TREE_WRITE_PAGES,
	.pages = btree_pages,
	.search_pages = btree_search_pages,
};
