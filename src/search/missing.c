/*
 * Finds the scans that lack an index, without counts: for a test suite's small tables.
 *
 * A scan is missing an index when it has a searchable qual, other than a
 * boolean or a null test, and no index leads with any such qual.  An OR is
 * served when each of its arms is.
 */
#include "search/missing.h"

#include <string.h>

#include "search/constants.h"
#include "search/matching.h"

/* Is the qual in that arm, and of a kind that calls for an index whatever the data? */
static bool
counts(const Qual *qual, int or_clause, int arm)
{
	return qual->or_clause == or_clause && qual->arm == arm && qual_searchable(qual) &&
		   !qual_is_test(qual) && qual->kind != QUAL_EXCEPT;
}

static bool
has_quals(const TableScan *scan, int or_clause, int arm)
{
	for (int t = 0; t < scan->nquals; t++)
		if (counts(&scan->quals[t], or_clause, arm))
			return true;
	return false;
}

/* A partial index is a way in by its predicate, too. */
static bool
finds(const IndexDef *index, const Qual *qual)
{
	for (int i = 0; i < index->npredicate; i++)
		if (index->predicate[i].kind != QUAL_NOT_NULL && qual_implies(qual, &index->predicate[i]))
			return true;

	/* Page ranges find nothing on a key that the statistics show to be out of order. */
	for (int k = 0; k < index->nkeys && index_method(index)->pages_per_range > 0; k++)
		if (key_same(&index->keys[k], &qual->key) && index->keys[k].stats != NULL &&
			index->keys[k].stats->correlation < CLUSTERED)
			return false;
	return index_leads_with(index, qual);
}

static bool
is_served(const TableScan *scan, const TableNote *table, int or_clause, int arm)
{
	for (int i = 0; i < table->nindexes; i++)
		for (int t = 0; t < scan->nquals && index_serves(&table->indexes[i], scan); t++)
			if (counts(&scan->quals[t], or_clause, arm) &&
				finds(&table->indexes[i], &scan->quals[t]))
				return true;
	return false;
}

/* Adds the keys of quals of one kind.  Join quals count only where there are no others. */
static void
add_keys(IndexDef *index, const TableScan *scan, int or_clause, int arm, QualKind kind, bool joins)
{
	for (int t = 0; t < scan->nquals; t++)
	{
		const Qual *qual = &scan->quals[t];

		if (!counts(qual, or_clause, arm) || qual->kind != kind || (qual->join != 0) != joins)
			continue;
		if (index->nkeys == 0)
			index->method = qual->method;
		if (strcmp(index->method, qual->method) == 0)
			index_add_key(index, &qual->key);
		if (kind != QUAL_EQUAL || joins)
			return;
	}
}

/* Equalities, then the order or else one more qual: all that is known without statistics. */
static IndexDef
textbook_index(const TableScan *scan, int or_clause, int arm)
{
	static const QualKind last[] = {QUAL_LIST, QUAL_RANGE, QUAL_PREFIX,
									QUAL_MATCH}; /* best first */
	IndexDef index = {0};

	for (int joins = 0; joins <= 1 && index.nkeys == 0; joins++)
	{
		add_keys(&index, scan, or_clause, arm, QUAL_EQUAL, joins);

		int equalities = index.nkeys;

		if (equalities > 0 && or_clause == 0 && index_method(&index)->can_order)
			index_add_order(&index, scan);
		for (size_t i = 0; i < sizeof(last) / sizeof(*last) && index.nkeys == equalities; i++)
			add_keys(&index, scan, or_clause, arm, last[i], joins);
	}
	return index;
}

/* Returns how many indexes the scan lacks: none, one, or one for each arm of an OR. */
int
missing_indexes(const TableScan *scan, const TableNote *table, IndexDef missing[MAX_ARMS])
{
	int count = 0;

	if (is_served(scan, table, 0, 0))
		return 0;
	for (int or_clause = 1, arms; (arms = scan_arms(scan, or_clause)) > 0; or_clause++)
	{
		int searchable = 0;
		int served = 0;

		for (int arm = 0; arm < arms; arm++)
		{
			searchable += has_quals(scan, or_clause, arm);
			served += is_served(scan, table, or_clause, arm);
		}
		if (served == arms)
			return 0;
		if (searchable < arms || count > 0)
			continue;
		for (int arm = 0; arm < arms; arm++)
			if (!is_served(scan, table, or_clause, arm))
				missing[count++] = textbook_index(scan, or_clause, arm);
	}
	if (!has_quals(scan, 0, 0))
		return count;
	missing[0] = textbook_index(scan, 0, 0);
	return 1;
}
