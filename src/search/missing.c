/*
 * A scan is missing an index when it has a searchable term, other than a
 * boolean or a null test, and no index leads with any such term.  An OR is
 * served when each of its arms is.
 */
#include <string.h>

#include "search/missing.h"

static bool
counts(const Term *term, int either, int arm)
{
	return term->either == either && term->arm == arm && term_searchable(term) &&
		   !term_is_flag(term) && term->kind != TERM_EXCEPT;
}

static bool
has_terms(const TableScan *scan, int either, int arm)
{
	for (int t = 0; t < scan->nterms; t++)
		if (counts(&scan->terms[t], either, arm))
			return true;
	return false;
}

/* A partial index is a way in by its predicate, too. */
static bool
finds(const IndexDef *index, const Term *term)
{
	for (int i = 0; i < index->npredicate; i++)
		if (index->predicate[i].kind != TERM_NOT_NULL && term_implies(term, &index->predicate[i]))
			return true;
	return index_leads_with(index, term);
}

static bool
is_served(const TableScan *scan, const TableNote *table, int either, int arm)
{
	for (int i = 0; i < table->nindexes; i++)
		for (int t = 0; t < scan->nterms && index_applies(&table->indexes[i], scan); t++)
			if (counts(&scan->terms[t], either, arm) && finds(&table->indexes[i], &scan->terms[t]))
				return true;
	return false;
}

/* Adds the keys of terms of one kind.  Join terms count only where there are no others. */
static void
add_keys(IndexDef *index, const TableScan *scan, int either, int arm, TermKind kind, bool joins)
{
	for (int t = 0; t < scan->nterms; t++)
	{
		const Term *term = &scan->terms[t];

		if (!counts(term, either, arm) || term->kind != kind || (term->join != 0) != joins)
			continue;
		if (index->nkeys == 0)
			index->method = term->method;
		if (strcmp(index->method, term->method) == 0)
			index_add_key(index, &term->key);
		if (kind != TERM_EQUAL || joins)
			return;
	}
}

/* Equalities, then the order or else one more term: all that is known without statistics. */
static IndexDef
textbook_index(const TableScan *scan, int either, int arm)
{
	IndexDef index = {0};

	for (int joins = 0; joins <= 1 && index.nkeys == 0; joins++)
	{
		add_keys(&index, scan, either, arm, TERM_EQUAL, joins);

		int equalities = index.nkeys;

		if (equalities > 0 && either == 0 && index_is_btree(&index))
			index_add_order(&index, scan);
		for (TermKind kind = TERM_LIST; kind <= TERM_MATCH && index.nkeys == equalities; kind++)
			add_keys(&index, scan, either, arm, kind, joins);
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
	for (int either = 1, arms; (arms = scan_arms(scan, either)) > 0; either++)
	{
		int searchable = 0;
		int served = 0;

		for (int arm = 0; arm < arms; arm++)
		{
			searchable += has_terms(scan, either, arm);
			served += is_served(scan, table, either, arm);
		}
		if (served == arms)
			return 0;
		if (searchable < arms || count > 0)
			continue;
		for (int arm = 0; arm < arms; arm++)
			if (!is_served(scan, table, either, arm))
				missing[count++] = textbook_index(scan, either, arm);
	}
	if (!has_terms(scan, 0, 0))
		return count;
	missing[0] = textbook_index(scan, 0, 0);
	return 1;
}
