/* Comparing and merging keys, quals and scans. */
#include "evidence/scan.h"

#include <assert.h>
#include <string.h>

static_assert(MAX_QUALS <= 64, "a set of quals is a 64-bit mask");

/* The same value under the same collation, whatever the class and direction. */
bool
key_same(const Key *a, const Key *b)
{
	return a->name != NULL && a->is_expression == b->is_expression &&
		   text_compare(a->name, b->name) == 0 && text_compare(a->collation, b->collation) == 0;
}

/* A total order.  The operator class does not count, since its family says what it can do. */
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
qual_reads(const Qual *qual, const char *column)
{
	for (int k = 0; k < qual->nlater_keys; k++)
		if (key_reads(&qual->later_keys[k], column))
			return true;
	return key_reads(&qual->key, column);
}

/* Could some index find its rows, by a key or by its predicate? */
bool
qual_searchable(const Qual *qual)
{
	return qual->obstacle == OBSTACLE_NONE && qual->kind != QUAL_OTHER && qual->hazard == NULL;
}

/* A boolean or a null test. */
bool
qual_is_test(const Qual *qual)
{
	return qual->kind == QUAL_NULL || qual->kind == QUAL_NOT_NULL || qual->kind == QUAL_TRUE ||
		   qual->kind == QUAL_FALSE;
}

/* Does the qual leave its key one value?  Then a B-tree's matches are sorted by the next key. */
bool
qual_fixes_key(const Qual *qual)
{
	return qual->kind == QUAL_EQUAL || qual->kind == QUAL_TRUE || qual->kind == QUAL_FALSE ||
		   qual->kind == QUAL_NULL;
}

/* Does every row that passes the qual pass the other, for whatever parameters? */
bool
qual_implies(const Qual *qual, const Qual *implied)
{
	if (qual->or_clause != 0 || implied->or_clause != 0 || !key_same(&qual->key, &implied->key))
		return false;
	if (implied->kind == QUAL_NOT_NULL)
		return qual->kind == QUAL_NOT_NULL || (qual->kind != QUAL_OTHER && !qual_is_test(qual));
	if (qual->source != SOURCE_CONSTANT || qual->varied || text_compare(qual->op, implied->op) != 0)
		return false;
	if (qual_is_test(implied))
		return qual->kind == implied->kind;

	/* If a qual has a text, its operator and values do not describe all of it. */
	if (qual->values.count == 0 || implied->values.count == 0 || qual->text != NULL ||
		implied->text != NULL || qual->kind == QUAL_OTHER || implied->kind == QUAL_OTHER ||
		(qual->kind == QUAL_EXCEPT) != (implied->kind == QUAL_EXCEPT))
		return false;
	if (qual->kind == QUAL_EXCEPT)
		return strings_within(&implied->values, &qual->values);
	return strings_within(&qual->values, &implied->values);
}

/* Orders quals by their shape: values do not count. */
int
qual_compare(const Qual *a, const Qual *b)
{
	ORDER_BY(key_compare(&a->key, &b->key));
	ORDER_BY(COMPARE(a->kind, b->kind));
	ORDER_BY(COMPARE(a->obstacle, b->obstacle));
	ORDER_BY(text_compare(a->op, b->op));
	ORDER_BY(COMPARE(a->indexed, b->indexed));
	ORDER_BY(COMPARE(a->join, b->join));
	ORDER_BY(COMPARE(a->or_clause, b->or_clause));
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
	ORDER_BY(COMPARE(a->grouped, b->grouped));
	ORDER_BY(COMPARE(a->nearest != NULL, b->nearest != NULL));
	ORDER_BY(a->nearest != NULL ? qual_compare(a->nearest, b->nearest) : 0);
	ORDER_BY(COMPARE(a->nquals, b->nquals));
	for (int i = 0; i < a->nquals; i++)
		ORDER_BY(qual_compare(&a->quals[i], &b->quals[i]));
	ORDER_BY(COMPARE(a->norder, b->norder));
	for (int i = 0; i < a->norder; i++)
		ORDER_BY(key_compare(&a->order[i], &b->order[i]));
	return strings_compare(&a->columns, &b->columns);
}

/* The number of arms of an OR; 0 if the scan has no such OR. */
int
scan_arms(const TableScan *scan, int or_clause)
{
	int arms = 0;

	for (int i = 0; i < scan->nquals; i++)
		if (scan->quals[i].or_clause == or_clause && scan->quals[i].arm >= arms)
			arms = scan->quals[i].arm + 1;
	return arms;
}

/* Does the scan return rows in its index's order?  A bitmap scan does not. */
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

void
scan_counts_add(ScanCounts *sum, const ScanCounts *more)
{
	sum->calls += more->calls;
	sum->loops += more->loops;
	sum->finished += more->finished;
	sum->rows_read += more->rows_read;
	sum->rows_passed += more->rows_passed;
	sum->rows_wanted += more->rows_wanted;
	sum->rows_kept += more->rows_kept;
	sum->pages += more->pages;
	for (int join = 0; join < MAX_JOINS; join++)
	{
		sum->probes[join] += more->probes[join];
		sum->matches[join] += more->matches[join];
	}
}

/* Adds a scan of the same shape.  The first keeps its values. */
void
scan_merge(TableScan *into, const TableScan *from)
{
	scan_counts_add(&into->counts, &from->counts);
	into->needs_table |= from->needs_table;
	for (int i = 0; i < into->nquals; i++)
	{
		Qual *qual = &into->quals[i];
		const Qual *other = &from->quals[i];

		qual->varied |= other->varied || strings_compare(&qual->values, &other->values) != 0;

		/* If any execution took the value from a parameter or a join, it is no constant. */
		if (qual->source == SOURCE_CONSTANT || other->source == SOURCE_JOIN)
			qual->source = other->source;
	}
}
