/* SP-GiST: a tree of regions that do not overlap.  It is never advised: GiST does the same. */
#include "search/constants.h"

#include "search/methods/tree.h"

const IndexMethod spgist_method = {
	.name = "spgist",
	.known = true,
	.can_walk = true,
	.write_pages = BRANCHING_WRITE_PAGES,
	.pages = split_tree_pages,
	.search_pages = branching_search_pages,
	.nearest_pages = branching_nearest_pages,
};
