/*
 * IndexMethod: what an index access method can do, and what it costs.
 *
 * Each method is a file in this directory and a line in METHODS.  The rest of
 * the search asks for no method by its name, except for the default.
 */
#ifndef IDXADVISE_SEARCH_METHODS_METHOD_H
#define IDXADVISE_SEARCH_METHODS_METHOD_H

#include "evidence/index.h"

#define PAGE_BYTES 8192
#define INNER_FANOUT 250.0 /* children of a B-tree's inner page */

/* The method of CREATE INDEX without USING.  Its classes define equality and order. */
#define DEFAULT_METHOD "btree"

typedef struct IndexSize
{
	double pages;
	double entries;
	double always_read; /* of the pages, by any search */
} IndexSize;

typedef struct IndexMethod
{
	const char *name;
	bool known;          /* if not, nothing can be predicted and it earns no credit */
	bool can_order;      /* entries are sorted, so only the leading keys narrow a search */
	bool can_return;     /* entries hold whole values, which must therefore fit in a page */
	bool can_walk;       /* it returns rows one by one, and not only as a bitmap */
	bool for_matches;    /* it is advised for an operator that no B-tree searches */
	bool combines;       /* it is advised with several keys, though they are not sorted */
	int pages_per_range; /* if not 0, it finds ranges of so many table pages instead of rows */
	double write_pages;  /* touched to add a row */

	/* Is it a candidate for a qual that it can search?  NULL if it is sorted, or never advised. */
	bool (*suits)(const Qual *qual);

	/* The share of its pages that no search can skip, by its first key's family.  May be NULL. */
	double (*share_always_read)(const char *family);

	/* Its size, on so many rows of a table of so many pages. */
	double (*pages)(const IndexDef *index, double rows, double table_pages);

	/* The index pages touched to descend so often, and to walk so many entries in all. */
	double (*search_pages)(IndexSize size, double descents, double entries);

	/* The same for the entries nearest to a value.  NULL if it cannot order by distance. */
	double (*nearest_pages)(IndexSize size, double entries);
} IndexMethod;

/* In order of preference, where several could search one operator.  Each is NAME.c. */
/* clang-format off */
#define METHODS(each) \
	each(btree) \
	each(gin) \
	each(gist) \
	each(spgist) \
	each(hash) \
	each(brin)
/* clang-format on */

#define DECLARE_METHOD(name) extern const IndexMethod name##_method;
METHODS(DECLARE_METHOD)

/* Ends with NULL. */
extern const IndexMethod *const index_methods[];

extern const IndexMethod *index_method_named(const char *name);
extern const IndexMethod *index_method(const IndexDef *index);

#endif
