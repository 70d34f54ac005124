/* Finds an index method by its name. */
#include "search/methods/method.h"

#include <string.h>

#include "search/constants.h"
#include "search/methods/tree.h"

#define METHOD_ADDRESS(name) &name##_method,

const IndexMethod *const index_methods[] = {METHODS(METHOD_ADDRESS) NULL};

/* A user can ask to plan with an index of any method, and the planner then needs some size. */
static const IndexMethod unknown_method = {
	.name = "",
	.write_pages = BRANCHING_WRITE_PAGES,
	.pages = split_tree_pages,
	.search_pages = branching_search_pages,
};

/* Never NULL. */
const IndexMethod *
index_method_named(const char *name)
{
	for (const IndexMethod *const *method = index_methods; *method != NULL; method++)
		if (strcmp((*method)->name, name) == 0)
			return *method;
	return &unknown_method;
}

const IndexMethod *
index_method(const IndexDef *index)
{
	return index_method_named(index->method);
}
