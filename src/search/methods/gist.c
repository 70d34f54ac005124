/* GiST: a tree of regions that may overlap, for ranges, shapes and distances. */
#include "search/constants.h"
#include "search/methods/tree.h"

const IndexMethod gist_method = {
	.name = "gist",
	.known = true,
	.can_walk = true,
	.for_matches = true,
	.write_pages = BRANCHING_WRITE_PAGES,
	.pages = split_tree_pages,
	.search_pages = branching_search_pages,
	.nearest_pages = branching_nearest_pages,
};
