/* Hash: buckets of hash codes.  It searches one key for equality, however wide its values are. */
#include "search/constants.h"
#include "search/methods/tree.h"

/* An entry has a code of four bytes, padded to eight. */
#define HASH_ENTRY (ENTRY_HEADER + 8 + LINE_POINTER)

/* Buckets are filled to 75%, and their number is rounded up. */
#define BUCKET_BYTES (0.65 * PAGE_BYTES)

static double
hash_pages(const IndexDef *index, double rows, double table_pages)
{
	return rows * HASH_ENTRY / BUCKET_BYTES;
}

/* A search reads its bucket's page, and often one that the bucket overflowed into. */
static double
hash_search_pages(IndexSize size, double descents, double entries)
{
	return 2 * descents + leaf_pages(size, entries);
}

const IndexMethod hash_method = {
	.name = "hash",
	.known = true,
	.can_walk = true,
	.write_pages = TREE_WRITE_PAGES,
	.pages = hash_pages,
	.search_pages = hash_search_pages,
};
