/*
 * Which scans an index serves, and which indexes it makes redundant.
 *
 * This goes by names and operator families alone, so it needs neither the
 * catalog nor statistics.
 */
#include "search/matching.h"

#include <string.h>

/* Could an index-only scan fetch the column? */
bool
index_returns(const IndexDef *index, const char *column)
{
	for (int i = 0; i < index->nincluded; i++)
		if (key_reads(&index->included[i], column))
			return true;
	for (int i = 0; i < index->nkeys && index_method(index)->can_return; i++)
		if (!index->keys[i].is_expression && key_reads(&index->keys[i], column))
			return true;
	return false;
}

static bool
returns_key(const IndexDef *index, const Key *key)
{
	for (int c = 0; c < key->columns.count; c++)
		if (!index_returns(index, key->columns.items[c]))
			return false;
	return key->name == NULL || key->is_expression || index_returns(index, key->name);
}

/* Does every row of a partial index pass the qual?  Then the plan does not test it. */
bool
index_holds(const IndexDef *index, const Qual *qual)
{
	for (int p = 0; p < index->npredicate; p++)
		if (qual_implies(&index->predicate[p], qual))
			return true;
	return false;
}

/* Could the scan be index-only?  The planner wants the columns of an expression, not its value. */
bool
index_returns_all(const IndexDef *index, const TableScan *scan)
{
	if (scan->needs_table || !index_method(index)->can_return)
		return false;
	for (int c = 0; c < scan->columns.count; c++)
		if (!index_returns(index, scan->columns.items[c]))
			return false;
	for (const Qual *qual = scan->quals; qual < scan->quals + scan->nquals; qual++)
	{
		if (!returns_key(index, &qual->key) && !index_holds(index, qual))
			return false;
		for (int k = 0; k < qual->nlater_keys; k++)
			if (!returns_key(index, &qual->later_keys[k]))
				return false;
	}
	return true;
}

/* The qual's key with the class that an index of this method needs; NULL if there is none. */
const Key *
qual_key_for(const Qual *qual, const IndexMethod *method)
{
	if (text_compare(qual->method, method->name) == 0)
		return &qual->key;
	for (int k = 0; k < qual->nother_keys; k++)
		if (family_is_of(qual->other_keys[k].family, method->name))
			return &qual->other_keys[k];
	return NULL;
}

/* Is this family, as Key.family names it, one of that method? */
bool
family_is_of(const char *family, const char *method)
{
	return strncmp(family, method, strlen(method)) == 0 && family[strlen(method)] == '/';
}

/* Can an index search the qual by this key of its own? */
bool
key_searches(const Key *key, const Qual *qual)
{
	return key_same(key, &qual->key) && qual_searchable(qual) &&
		   strings_have(&qual->families, key->family);
}

static bool
implied_by(const Qual *quals, int count, const Qual *implied)
{
	for (int i = 0; i < count; i++)
		if (qual_implies(&quals[i], implied))
			return true;
	return false;
}

/* Does the index hold every row that the scan could want? */
static bool
index_applies(const IndexDef *index, const TableScan *scan)
{
	for (int i = 0; i < index->npredicate; i++)
		if (!implied_by(scan->quals, scan->nquals, &index->predicate[i]))
			return false;
	return true;
}

/* Can a search of the index start with the qual?  Unless it is sorted, any key will do. */
bool
index_leads_with(const IndexDef *index, const Qual *qual)
{
	int leading = index_method(index)->can_order ? 1 : index->nkeys;

	for (int i = 0; i < leading; i++)
		if (key_searches(&index->keys[i], qual))
			return true;
	return false;
}

/* Can the index return rows by their distance, as the scan wants them? */
bool
index_finds_nearest(const IndexDef *index, const TableScan *scan)
{
	return scan->nearest != NULL && index_method(index)->nearest_pages != NULL &&
		   index_leads_with(index, scan->nearest);
}

/*
 * Does the index give the scan a way in: by a qual, by its predicate, by its
 * order, or as a narrow copy of a table that is now read whole?
 */
bool
index_serves(const IndexDef *index, const TableScan *scan)
{
	if (!index_method(index)->known || !index_applies(index, scan))
		return false;
	for (int i = 0; i < scan->nquals; i++)
		if (index_leads_with(index, &scan->quals[i]))
			return true;
	return index->npredicate > 0 || index_finds_nearest(index, scan) ||
		   (scan->type == SCAN_SEQUENTIAL && index_returns_all(index, scan)) ||
		   (scan->norder > 0 && index_method(index)->can_order &&
			key_same(index->keys, scan->order));
}

/* Conditions that are not understood are alike only if they read alike. */
static bool
same_condition(const Qual *a, const Qual *b)
{
	if (qual_compare(a, b) != 0 || strings_compare(&a->values, &b->values) != 0)
		return false;
	return text_compare(a->text, b->text) == 0 &&
		   (a->text != NULL || qual_is_test(a) || a->values.count > 0);
}

static bool
holds_rows_of(const IndexDef *index, const IndexDef *other)
{
	bool identical = index->npredicate == other->npredicate;

	for (int i = 0; identical && i < index->npredicate; i++)
		identical = same_condition(&index->predicate[i], &other->predicate[i]);
	if (identical)
		return true;

	/*
	 * A partial index is worth its predicate: it finds those rows, which one
	 * with a wider predicate does not.  So each must imply the other.
	 */
	for (int i = 0; i < index->npredicate; i++)
		if (!implied_by(other->predicate, other->npredicate, &index->predicate[i]))
			return false;
	for (int i = 0; i < other->npredicate; i++)
		if (!implied_by(index->predicate, index->npredicate, &other->predicate[i]))
			return false;
	return true;
}

/*
 * Can the index do every search, order and index-only scan that the other can?
 * What a unique index enforces is the caller's concern.
 */
bool
index_covers(const IndexDef *index, const IndexDef *other)
{
	/* The choice asks this of every pair of indexes, and most differ in their first keys. */
	if (other->nkeys > index->nkeys || !key_same(index->keys, other->keys) ||
		strcmp(index->method, other->method) != 0 ||
		(!index_method(index)->can_order && other->nkeys != index->nkeys))
		return false;

	/* A B-tree reads as well backwards, with every key reversed. */
	bool backwards = index->keys[0].descending != other->keys[0].descending;

	for (int i = 0; i < other->nkeys; i++)
	{
		const Key *a = &index->keys[i];
		const Key *b = &other->keys[i];

		if (!key_same(a, b) || text_compare(a->family, b->family) != 0 ||
			(a->descending != b->descending) != backwards ||
			(a->nulls_first != b->nulls_first) != backwards)
			return false;
	}
	for (int i = 0; i < other->nincluded; i++)
		if (!index_returns(index, other->included[i].name))
			return false;
	return holds_rows_of(index, other);
}

bool
any_index_covers(const IndexDef *indexes, int count, const IndexDef *other)
{
	for (int i = 0; i < count; i++)
		if (index_covers(&indexes[i], other))
			return true;
	return false;
}

/* Leaves those of the indexes that one of the others covers, and returns how many. */
int
keep_covered(IndexDef *indexes, int count, const IndexDef *others, int nothers)
{
	int kept = 0;

	for (int i = 0; i < count; i++)
		if (any_index_covers(others, nothers, &indexes[i]))
			indexes[kept++] = indexes[i];
	return kept;
}
