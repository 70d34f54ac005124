/* Decides which quals can be a predicate, and considers the indexes for the others under each. */
#include "search/candidates/partial.h"

#include <assert.h>
#include <string.h>

#include "search/candidates/keys.h"
#include "search/selectivity.h"

/* Do the scans test and sort by the same keys? */
static bool
search_alike(const TableScan *a, const TableScan *b)
{
	if (a->nquals != b->nquals || a->norder != b->norder ||
		(a->norder > 0 && !key_same(a->order, b->order)))
		return false;
	for (int t = 0; t < a->nquals; t++)
	{
		int same = 0;

		while (same < b->nquals && text_compare(a->quals[t].key.name, b->quals[same].key.name) != 0)
			same++;
		if (same == b->nquals)
			return false;
	}
	return true;
}

/*
 * Does another statement make the same search with other values?  Then the literal
 * is a parameter in all but name.  A queue's statements each have a state of their
 * own, but they search in different ways.
 */
static bool
varies_across_demands(const Shortlist *shortlist, const Qual *qual)
{
	const Table *table = shortlist->table;

	for (const Demand *demand = table->demands; demand < table->demands + table->ndemands; demand++)
		for (int t = 0; t < demand->scan.nquals && demand != shortlist->demand; t++)
		{
			const Qual *other = &demand->scan.quals[t];

			if (other->key.stats == qual->key.stats && !qual_is_test(other) &&
				text_compare(other->op, qual->op) == 0 && !qual_implies(other, qual) &&
				!qual_implies(qual, other) && search_alike(&demand->scan, &shortlist->demand->scan))
				return true;
		}
	return false;
}

/* A predicate must hold for the values that later executions bring, and in a generic plan. */
bool
can_be_predicate(const Shortlist *shortlist, const Qual *qual)
{
	if (!qual_searchable(qual) || qual->or_clause != 0 || qual->join != 0 ||
		qual->source != SOURCE_CONSTANT || qual->varied)
		return false;

	/* An expression that a key can search is better as a key. */
	if (qual->key.is_expression)
		return qual_is_test(qual) && qual->families.count == 0;
	if (qual_is_test(qual))
		return true;

	/* The states of an enum are in order on purpose.  A bound on any other type moves. */
	bool names_states = qual->kind == QUAL_RANGE
							? qual->key.stats->is_enum
							: qual->key.stats->categorical &&
								  (qual->kind == QUAL_EQUAL || qual->kind == QUAL_LIST ||
								   qual->kind == QUAL_EXCEPT);

	return names_states && qual->values.count > 0 && qual->key.opclass == NULL &&
		   !varies_across_demands(shortlist, qual);
}

/* Does the qual keep few enough rows to be a predicate by itself? */
bool
keeps_few(const Qual *qual)
{
	if (qual->families.count == 0)
		return qual->selectivity <= PREDICATE_ONLY_MAX_SHARE;

	/* A state must be rare, and not one of several equal shares. */
	return qual->selectivity <= PARTIAL_MAX_SHARE &&
		   (qual_is_test(qual) || qual->kind == QUAL_RANGE ||
			qual->selectivity * qual->key.stats->distinct < RARE_STATE * qual->values.count);
}

/* NULL if no B-tree can have it as a key. */
static const Key *
column_as_key(const Demand *demand, const char *name)
{
	for (const Key *key = demand->column_keys; key < demand->column_keys + demand->ncolumn_keys;
		 key++)
		if (strcmp(key->name, name) == 0 && key->family != NULL)
			return key;
	return NULL;
}

/* Considers the indexes for some quals that have a part of them as their predicate. */
static void
add_with_predicate(Shortlist *shortlist, QualSet quals, QualSet predicate)
{
	const TableScan *scan = &shortlist->demand->scan;
	IndexDef index = {.method = DEFAULT_METHOD};

	for (int t = 0; t < scan->nquals; t++)
		if (predicate & QUAL_BIT(t))
			APPEND(index.predicate, index.npredicate) = scan->quals[t];
	assert(index.npredicate > 0);
	add_indexes(shortlist, quals & ~predicate, index);

	/* The predicate may be all that is needed, but an index must have some key. */
	const Key *key = &index.predicate->key;

	if (key->is_expression && key->columns.count > 0 &&
		column_as_key(shortlist->demand, key->columns.items[0]) != NULL)
		key = column_as_key(shortlist->demand, key->columns.items[0]);
	index_add_key(&index, key);
	shortlist_consider(shortlist, &index);
}

/* The qual t, with the other bound if it is one of a range. */
static QualSet
with_other_bounds(const TableScan *scan, QualSet among, int t)
{
	QualSet set = QUAL_BIT(t);

	for (int other = 0; other < scan->nquals && scan->quals[t].kind == QUAL_RANGE; other++)
		if (among & QUAL_BIT(other) && key_same(&scan->quals[other].key, &scan->quals[t].key))
			set |= QUAL_BIT(other);
	return set;
}

void
add_partial_indexes(Shortlist *shortlist, QualSet quals)
{
	const TableScan *scan = &shortlist->demand->scan;
	QualSet possible = shortlist->predicates;
	QualSet together = 0; /* those that narrow the index, but each too little */

	for (int t = 0; t < scan->nquals; t++)
	{
		const Qual *qual = &scan->quals[t];

		if (possible & QUAL_BIT(t) && keeps_few(qual))
			add_with_predicate(shortlist, quals, with_other_bounds(scan, possible, t));
		else if (possible & QUAL_BIT(t) && qual_is_test(qual) && qual->selectivity <= NEARLY_ALL)
			together |= QUAL_BIT(t);
		else if (quals & QUAL_BIT(t) && qual->or_clause == 0 && qual_searchable(qual) &&
				 !qual_is_test(qual) && !qual->key.is_expression &&
				 1 - qual->key.stats->null_share <= PARTIAL_MAX_SHARE)
		{
			/* No comparison finds a null, so a column that is mostly null need not index them. */
			IndexDef empty = {.method = DEFAULT_METHOD};

			APPEND(empty.predicate, empty.npredicate) =
				(Qual){.key = qual->key,
					   .kind = QUAL_NOT_NULL,
					   .selectivity = 1 - qual->key.stats->null_share};
			add_btrees(shortlist, quals, empty);
		}
	}
	if (together != 0 && demand_selectivity(shortlist->demand, together) <= PARTIAL_MAX_SHARE)
		add_with_predicate(shortlist, quals, together);
}
