/* GIN: for each part of a value, such as an element or a word, the list of rows that have it. */
#include "search/constants.h"

#include "search/methods/tree.h"

/* A page holds some thousands of row pointers, but a search reads several lists to find one row. */
#define MATCHES_PER_PAGE 500.0

static double
gin_search_pages(IndexSize size, double descents, double entries)
{
	return descents * BRANCHING_SEARCH_PAGES + entries / MATCHES_PER_PAGE;
}

static bool
gin_suits(const Qual *qual)
{
	return qual->kind == QUAL_MATCH;
}

const IndexMethod gin_method = {
	.name = "gin",
	.known = true,
	.for_matches = true,
	.write_pages = BRANCHING_WRITE_PAGES,
	.suits = gin_suits,
	.pages = split_tree_pages,
	.search_pages = gin_search_pages,
};
