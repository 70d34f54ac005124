/* Comparing and merging keys, terms and scans. */
#include <string.h>

#include "evidence/scan.h"

/* The same value under the same collation, whatever the class and direction. */
bool
key_same(const Key *a, const Key *b)
{
	return a->name != NULL && a->is_expression == b->is_expression &&
		   text_compare(a->name, b->name) == 0 && text_compare(a->collation, b->collation) == 0;
}

int
key_compare(const Key *a, const Key *b)
{
	ORDER_BY(COMPARE(a->is_expression, b->is_expression));
	ORDER_BY(text_compare(a->name, b->name));
	ORDER_BY(text_compare(a->collation, b->collation));
	ORDER_BY(text_compare(a->family, b->family));
	ORDER_BY(COMPARE(a->descending, b->descending));
	return COMPARE(a->nulls_first, b->nulls_first);
}

bool
key_reads(const Key *key, const char *column)
{
	if (key->name != NULL && !key->is_expression)
		return strcmp(key->name, column) == 0;
	return strings_have(&key->columns, column);
}

bool
term_searchable(const Term *term)
{
	return term->obstacle == OBSTACLE_NONE && term->kind != TERM_OTHER && term->hazard == NULL;
}

/* A boolean or a null test. */
bool
term_is_flag(const Term *term)
{
	return term->kind >= TERM_NULL;
}

/* It leaves its key one value, so that the next key of a B-tree is in order. */
bool
term_pins(const Term *term)
{
	return term->kind == TERM_EQUAL || term->kind == TERM_TRUE || term->kind == TERM_FALSE ||
		   term->kind == TERM_NULL;
}

/* Does every row that passes the term pass the other, for whatever parameters? */
bool
term_implies(const Term *term, const Term *implied)
{
	if (term->either != 0 || implied->either != 0 || !key_same(&term->key, &implied->key))
		return false;
	if (implied->kind == TERM_NOT_NULL)
		return term->kind == TERM_NOT_NULL || (term->kind != TERM_OTHER && !term_is_flag(term));
	if (term->source != SOURCE_CONSTANT || term->varied || text_compare(term->op, implied->op) != 0)
		return false;
	if (term_is_flag(implied))
		return term->kind == implied->kind;

	/* A term has a text where its parts do not say all. */
	if (term->values.count == 0 || implied->values.count == 0 || term->text != NULL ||
		implied->text != NULL || term->kind == TERM_OTHER || implied->kind == TERM_OTHER ||
		(term->kind == TERM_EXCEPT) != (implied->kind == TERM_EXCEPT))
		return false;
	if (term->kind == TERM_EXCEPT)
		return strings_within(&implied->values, &term->values);
	return strings_within(&term->values, &implied->values);
}

/* Orders terms by their shape: values do not count. */
int
term_compare(const Term *a, const Term *b)
{
	ORDER_BY(key_compare(&a->key, &b->key));
	ORDER_BY(COMPARE(a->kind, b->kind));
	ORDER_BY(COMPARE(a->obstacle, b->obstacle));
	ORDER_BY(text_compare(a->op, b->op));
	ORDER_BY(COMPARE(a->indexed, b->indexed));
	ORDER_BY(COMPARE(a->join, b->join));
	ORDER_BY(COMPARE(a->either, b->either));
	return COMPARE(a->arm, b->arm);
}

/* Orders scans by their shape.  Scans that compare equal can be merged. */
int
scan_compare(const TableScan *a, const TableScan *b)
{
	ORDER_BY(text_compare(a->schema, b->schema));
	ORDER_BY(text_compare(a->table, b->table));
	ORDER_BY(COMPARE(a->type, b->type));
	ORDER_BY(text_compare(a->index_name, b->index_name));
	ORDER_BY(strings_compare(&a->indexes, &b->indexes));
	ORDER_BY(COMPARE(a->limited, b->limited));
	ORDER_BY(COMPARE(a->nterms, b->nterms));
	for (int i = 0; i < a->nterms; i++)
		ORDER_BY(term_compare(&a->terms[i], &b->terms[i]));
	ORDER_BY(COMPARE(a->norder, b->norder));
	for (int i = 0; i < a->norder; i++)
		ORDER_BY(key_compare(&a->order[i], &b->order[i]));
	return strings_compare(&a->columns, &b->columns);
}

/* The number of arms of an OR; 0 if the scan has no such OR. */
int
scan_arms(const TableScan *scan, int either)
{
	int arms = 0;

	for (int i = 0; i < scan->nterms; i++)
		if (scan->terms[i].either == either && scan->terms[i].arm >= arms)
			arms = scan->terms[i].arm + 1;
	return arms;
}

/* In the index's order, as a bitmap scan does not. */
bool
scan_walks_index(const TableScan *scan)
{
	return scan->type == SCAN_INDEX || scan->type == SCAN_INDEX_ONLY;
}

int64_t
scan_rows_removed(const TableScan *scan)
{
	const ScanCounts *counts = &scan->counts;

	return counts->rows_read > counts->rows_kept ? counts->rows_read - counts->rows_kept : 0;
}

/* Adds a scan of the same shape.  The first keeps its values. */
void
scan_merge(TableScan *into, const TableScan *from)
{
	int64_t *sums = (int64_t *) &into->counts;
	const int64_t *more = (const int64_t *) &from->counts;

	for (size_t i = 0; i < SCAN_COUNTS; i++)
		sums[i] += more[i];
	into->needs_table |= from->needs_table;
	for (int i = 0; i < into->nterms; i++)
	{
		Term *term = &into->terms[i];
		const Term *other = &from->terms[i];

		term->varied |= other->varied || strings_compare(&term->values, &other->values) != 0;
		if (other->source > term->source)
			term->source = other->source;
	}
}
