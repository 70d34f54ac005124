/* The arithmetic that several index methods share. */
#include "search/methods/tree.h"

#include <math.h>

#include "search/constants.h"

static double
align(double offset, int alignment)
{
	return ceil(offset / alignment) * alignment;
}

/* Of an entry with every key and included column, as index_form_tuple() lays it out. */
double
entry_bytes(const IndexDef *index)
{
	double bytes = ENTRY_HEADER;

	for (int k = 0; k < index->nkeys + index->nincluded; k++)
	{
		const Key *key = k < index->nkeys ? &index->keys[k] : &index->included[k - index->nkeys];

		bytes = align(bytes, key->stats->alignment) + key->stats->width;
	}
	return align(bytes, ENTRY_HEADER);
}

/* The pages that so many neighbouring entries fill. */
double
leaf_pages(IndexSize size, double entries)
{
	return entries * size.pages / fmax(size.entries, 1);
}

/* What an operator class stores is its own affair.  It is taken to be as wide as the value. */
double
split_tree_pages(const IndexDef *index, double rows, double table_pages)
{
	return rows * entry_bytes(index) * SPLIT_GROWTH / PAGE_BYTES;
}

double
branching_search_pages(IndexSize size, double descents, double entries)
{
	return descents * fmax(BRANCHING_SEARCH_PAGES, size.always_read) + leaf_pages(size, entries);
}

/* Near entries share leaves, so this is one search that finds them. */
double
branching_nearest_pages(IndexSize size, double entries)
{
	return branching_search_pages(size, 1, entries);
}
