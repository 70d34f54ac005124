/* Compares and builds definitions of indexes. */
#include "evidence/index.h"

/* A total order on definitions, simplest first.  Names do not count. */
int
index_compare(const IndexDef *a, const IndexDef *b)
{
	ORDER_BY(COMPARE(a->npredicate, b->npredicate));
	ORDER_BY(COMPARE(a->nincluded, b->nincluded));
	ORDER_BY(COMPARE(a->nkeys, b->nkeys));
	ORDER_BY(text_compare(a->method, b->method));
	for (int i = 0; i < a->nkeys; i++)
		ORDER_BY(key_compare(&a->keys[i], &b->keys[i]));
	for (int i = 0; i < a->nincluded; i++)
		ORDER_BY(key_compare(&a->included[i], &b->included[i]));
	for (int i = 0; i < a->npredicate; i++)
	{
		ORDER_BY(key_compare(&a->predicate[i].key, &b->predicate[i].key));
		ORDER_BY(COMPARE(a->predicate[i].kind, b->predicate[i].kind));
		ORDER_BY(text_compare(a->predicate[i].op, b->predicate[i].op));
		ORDER_BY(text_compare(a->predicate[i].text, b->predicate[i].text));
		ORDER_BY(strings_compare(&a->predicate[i].values, &b->predicate[i].values));
	}
	return 0;
}

/* Would a change to the column change the index? */
bool
index_reads(const IndexDef *index, const char *column)
{
	for (int i = 0; i < index->nkeys; i++)
		if (key_reads(&index->keys[i], column))
			return true;
	for (int i = 0; i < index->npredicate; i++)
		if (key_reads(&index->predicate[i].key, column))
			return true;
	for (int i = 0; i < index->nincluded; i++)
		if (key_reads(&index->included[i], column))
			return true;
	return false;
}

bool
index_has_key(const IndexDef *index, const Key *key)
{
	for (int i = 0; i < index->nkeys; i++)
		if (key_same(&index->keys[i], key))
			return true;
	return false;
}

bool
index_has_expression(const IndexDef *index)
{
	for (int i = 0; i < index->nkeys; i++)
		if (index->keys[i].is_expression)
			return true;
	return false;
}

/* Appends a key that the index lacks.  Copies of the index are left as they are. */
void
index_add_key(IndexDef *index, const Key *key)
{
	if (index_has_key(index, key))
		return;

	Key *keys = NEW_ARRAY(Key, index->nkeys + 1);

	for (int i = 0; i < index->nkeys; i++)
		keys[i] = index->keys[i];
	keys[index->nkeys++] = *key;
	index->keys = keys;
}

/* Appends the scan's order, or its reverse if that needs fewer DESCs. */
void
index_add_order(IndexDef *index, const TableScan *scan)
{
	int balance = 0;

	for (int i = 0; i < scan->norder; i++)
		if (!index_has_key(index, &scan->order[i]) &&
			scan->order[i].descending == scan->order[i].nulls_first)
			balance += scan->order[i].descending ? 1 : -1;
	for (int i = 0; i < scan->norder; i++)
	{
		Key key = scan->order[i];

		key.descending ^= balance > 0;
		key.nulls_first ^= balance > 0;
		index_add_key(index, &key);
	}
}
