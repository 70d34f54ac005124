/* BRIN: the least and the greatest value in each range of table pages. */
#include <math.h>

#include "search/constants.h"
#include "search/methods/tree.h"

#define PAGES_PER_RANGE 128 /* BRIN_DEFAULT_PAGES_PER_RANGE */

/* Each range has an entry with two values of each key.  One more page maps ranges to entries. */
static double
brin_pages(const IndexDef *index, double rows, double table_pages)
{
	return 1 + ceil(table_pages / PAGES_PER_RANGE) * 2 * entry_bytes(index) / PAGE_BYTES;
}

/* Every search reads the whole index, and the metapage. */
static double
brin_search_pages(IndexSize size, double descents, double entries)
{
	return descents * (ceil(size.pages) + 1);
}

static bool
brin_suits(const Qual *qual)
{
	return (qual->kind == QUAL_RANGE || qual->kind == QUAL_EQUAL) && qual->nlater_keys == 0 &&
		   qual->key.stats->correlation > CLUSTERED;
}

const IndexMethod brin_method = {
	.name = "brin",
	.known = true,
	.pages_per_range = PAGES_PER_RANGE,
	.write_pages = 1, /* the entry of the last range, which seldom changes */
	.suits = brin_suits,
	.pages = brin_pages,
	.search_pages = brin_search_pages,
};
