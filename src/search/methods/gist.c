/* GiST: a tree of regions that may overlap, for ranges, shapes and distances. */
#include "search/constants.h"

#include "search/methods/tree.h"

/* Where GIN can search an operator too, it reads far fewer pages, and the qual names GIN. */
static bool
gist_suits(const Qual *qual)
{
	return text_compare(qual->method, gist_method.name) == 0;
}

/* These classes hash a value's parts into a few bits, and an inner entry has nearly all set. */
static double
gist_share_always_read(const char *family)
{
	static const char *const signatures[] = {"gist/gist_trgm_ops", "gist/tsvector_ops",
											 "gist/gist_hstore_ops", "gist/gist__intbig_ops", NULL};

	for (const char *const *each = signatures; *each != NULL; each++)
		if (text_compare(family, *each) == 0)
			return SIGNATURE_SHARE_READ;
	return 0;
}

const IndexMethod gist_method = {
	.name = "gist",
	.known = true,
	.can_walk = true,
	.for_matches = true,
	.write_pages = BRANCHING_WRITE_PAGES,
	.combines = true,
	.suits = gist_suits,
	.share_always_read = gist_share_always_read,
	.pages = split_tree_pages,
	.search_pages = branching_search_pages,
	.nearest_pages = branching_nearest_pages,
};
