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

/*
 * A B-tree does more, so hash is for values that do not fit one.  Each insert
 * walks its bucket to the end, so no value may be common.
 */
static bool
hash_suits(const Qual *qual)
{
	return qual->key.stats->too_wide && qual->key.stats->usual_share <= HASH_MAX_TIES;
}

const IndexMethod hash_method = {
	.name = "hash",
	.known = true,
	.can_walk = true,
	.write_pages = TREE_WRITE_PAGES,
	.suits = hash_suits,
	.pages = hash_pages,
	.search_pages = hash_search_pages,
};
