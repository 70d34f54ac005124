/*
 * Thinks of the keys that an index could have, and of their order.
 *
 * A B-tree is a head of keys compared for equality, then a tail: lists, a
 * range or the order, and keys that are only tested.  All sensible heads and
 * tails are considered, and so is an index of each other method that suits a qual.
 */
#include "search/candidates/keys.h"

#include <stdlib.h>

#include "search/selectivity.h"

#define MAX_HEAD_QUALS 5 /* every subset of these is tried */
#define MAX_TAIL_QUALS 4
#define MAX_COMBINED_QUALS 2 /* beside the one that an unsorted index is for */

/* Each demand looks at the others to order its keys.  A sample keeps that from being quadratic. */
#define MAX_DEMANDS_COMPARED 200

typedef struct QualList
{
	int count;
	const Qual *quals[MAX_QUALS];
} QualList;

/* Considers the index with the qual's key after its own, and returns it. */
static IndexDef
extend(Shortlist *shortlist, IndexDef index, const Qual *qual)
{
	int before = index.nkeys;

	if (before == 0 && qual_keeps_nearly_all(qual))
		return index;
	index_add_key(&index, &qual->key);
	if (index.nkeys > before)
		shortlist_consider(shortlist, &index);
	for (int k = 0; k < qual->nlater_keys && index.nkeys == before + k + 1; k++)
	{
		index_add_key(&index, &qual->later_keys[k]);
		shortlist_consider(shortlist, &index);
	}
	return index;
}

static void
extend_by_order(Shortlist *shortlist, IndexDef index, const QualList *tail)
{
	int before = index.nkeys;

	index_add_order(&index, &shortlist->demand->scan);
	for (IndexDef part = index; part.nkeys > before; part.nkeys--)
		shortlist_consider(shortlist, &part);
	for (int i = 0; i < tail->count && index.nkeys > before; i++)
		index = extend(shortlist, index, tail->quals[i]);
}

static void
add_tails(Shortlist *shortlist, const IndexDef *head, const QualList *tail)
{
	shortlist_consider(shortlist, head);
	if (shortlist->arm == WHOLE_SCAN)
		extend_by_order(shortlist, *head, tail);
	for (int first = 0; first < tail->count; first++)
	{
		IndexDef index = extend(shortlist, *head, tail->quals[first]);

		if (shortlist->arm == WHOLE_SCAN)
			extend_by_order(shortlist, index, tail);
		for (int i = 0; i < tail->count; i++)
			index = extend(shortlist, index, tail->quals[i]);
	}
}

/* NULL if the scan has none. */
const Qual *
qual_fixing_key(const TableScan *scan, const Key *key)
{
	for (int t = 0; t < scan->nquals; t++)
		if (qual_fixes_key(&scan->quals[t]) && key_same(&scan->quals[t].key, key))
			return &scan->quals[t];
	return NULL;
}

int
demand_stride(const Table *table)
{
	return 1 + table->ndemands / MAX_DEMANDS_COMPARED;
}

/* How many of the table's demands could start an index with the key. */
static int
sharers(const Table *table, const Key *key)
{
	int count = 0;

	for (int d = 0; d < table->ndemands; d += demand_stride(table))
		count += qual_fixing_key(&table->demands[d].scan, key) != NULL;
	return count;
}

static int
by_selectivity(const void *left, const void *right)
{
	const Qual *a = *(const Qual *const *) left;
	const Qual *b = *(const Qual *const *) right;

	ORDER_BY(COMPARE(a->selectivity, b->selectivity));
	return qual_compare(a, b);
}

/* Keeps the most selective quals, one for each key. */
static void
keep_best(QualList *list, int most)
{
	int kept = 0;

	qsort(list->quals, (size_t) list->count, sizeof(Qual *), by_selectivity);
	for (int i = 0; i < list->count && kept < most; i++)
	{
		int same = 0;

		while (same < kept && !key_same(&list->quals[same]->key, &list->quals[i]->key))
			same++;
		if (same == kept)
			list->quals[kept++] = list->quals[i];
	}
	list->count = kept;
}

/* A partition's statistics can show a tenant that fills it, though the table has many. */
static bool
has_one_value(const Table *table, const Qual *qual)
{
	return qual_keeps_nearly_all(qual) && (table->partitions == 1 || qual->key.stats->distinct < 2);
}

/* A key that more demands fix lets more of them use the index.  One with one value goes last. */
static void
put_shared_first(const Table *table, QualList *list)
{
	int counts[MAX_HEAD_QUALS];

	for (int i = 0; i < list->count; i++)
	{
		const Qual *qual = list->quals[i];
		int count =
			list->count > 1 && !qual_keeps_nearly_all(qual) ? sharers(table, &qual->key) : 0;
		int at = i;

		for (; at > 0 && counts[at - 1] < count; at--)
		{
			counts[at] = counts[at - 1];
			list->quals[at] = list->quals[at - 1];
		}
		counts[at] = count;
		list->quals[at] = qual;
	}
}

/*
 * The tenant key: the longest run of keys that lead an existing index and that
 * the scan compares with a value.  The schema's authors put them first on
 * purpose, so they stay there, unless there is only one tenant.
 */
static IndexDef
tenant_key(const Table *table, const QualList *head, IndexDef empty)
{
	IndexDef best = empty;

	for (int i = 0; i < table->nindexes; i++)
	{
		const IndexDef *existing = &table->indexes[i];
		IndexDef run = empty;

		for (int k = 0; k < existing->nkeys && k == run.nkeys && index_method(existing)->can_order;
			 k++)
			for (int t = 0; t < head->count; t++)
				if (head->quals[t]->kind == QUAL_EQUAL && head->quals[t]->source != SOURCE_JOIN &&
					existing->npredicate == 0 && !has_one_value(table, head->quals[t]) &&
					key_searches(&existing->keys[k], head->quals[t]))
					index_add_key(&run, &head->quals[t]->key);
		if (run.nkeys > best.nkeys)
			best = run;
	}
	return best;
}

static bool
leads_with_one_value(const Table *table, const IndexDef *index, const QualList *head)
{
	for (int i = 0; i < head->count; i++)
		if (key_same(&head->quals[i]->key, index->keys))
			return has_one_value(table, head->quals[i]);
	return false;
}

void
add_btrees(Shortlist *shortlist, QualSet quals, IndexDef empty)
{
	const TableScan *scan = &shortlist->demand->scan;
	QualList head = {0};
	QualList tail = {0};

	for (int t = 0; t < scan->nquals; t++)
	{
		const Qual *qual = &scan->quals[t];
		QualList *list = qual_fixes_key(qual) ? &head : &tail;

		if (quals & QUAL_BIT(t) && qual_searchable(qual) && qual->kind != QUAL_MATCH &&
			qual->families.count > 0)
			list->quals[list->count++] = qual;
	}

	IndexDef tenant = tenant_key(shortlist->table, &head, empty);
	int free_quals = 0;

	for (int i = 0; i < head.count; i++)
		if (head.quals[i]->key.is_expression || !index_returns(&tenant, head.quals[i]->key.name))
			head.quals[free_quals++] = head.quals[i];
	head.count = free_quals;
	keep_best(&head, MAX_HEAD_QUALS);
	keep_best(&tail, MAX_TAIL_QUALS);
	put_shared_first(shortlist->table, &head);
	for (int subset = 0; subset < 1 << head.count; subset++)
	{
		IndexDef index = tenant;

		for (int i = 0; i < head.count; i++)
			if (subset & 1 << i)
				index_add_key(&index, &head.quals[i]->key);
		if (index.nkeys == 0 || !leads_with_one_value(shortlist->table, &index, &head))
			add_tails(shortlist, &index, &tail);
	}
}

/* Considers the index with the most selective of the other quals too, equalities in front. */
static void
add_combined(Shortlist *shortlist, QualSet quals, const IndexDef *single)
{
	const TableScan *scan = &shortlist->demand->scan;
	const IndexMethod *method = index_method(single);
	QualList others = {0};

	for (int t = 0; t < scan->nquals; t++)
	{
		const Qual *qual = &scan->quals[t];

		if (quals & QUAL_BIT(t) && qual_searchable(qual) && qual_key_for(qual, method) != NULL &&
			!index_has_key(single, &qual->key) && !qual_keeps_nearly_all(qual))
			others.quals[others.count++] = qual;
	}
	keep_best(&others, MAX_COMBINED_QUALS);
	for (int count = 1; count <= others.count; count++)
	{
		IndexDef index = *single;

		index.nkeys = 0;
		for (int i = 0; i < count; i++)
			if (qual_fixes_key(others.quals[i]))
				index_add_key(&index, qual_key_for(others.quals[i], method));
		index_add_key(&index, single->keys);
		for (int i = 0; i < count; i++)
			index_add_key(&index, qual_key_for(others.quals[i], method));
		shortlist_consider(shortlist, &index);
	}
}

/* Considers an index of each method that does not sort, and that suits the qual or distance. */
static void
add_unsorted(Shortlist *shortlist, QualSet quals, IndexDef empty, const Qual *qual)
{
	for (const IndexMethod *const *each = index_methods; *each != NULL && qual_searchable(qual);
		 each++)
	{
		const Key *key = qual_key_for(qual, *each);
		IndexDef index = empty;

		if (key == NULL || (*each)->suits == NULL || !(*each)->suits(qual))
			continue;
		index.method = (*each)->name;
		index_add_key(&index, key);
		shortlist_consider(shortlist, &index);
		if ((*each)->combines)
			add_combined(shortlist, quals, &index);
	}
}

/* Considers every index for these quals.  "empty" has no keys yet, and may have a predicate. */
void
add_indexes(Shortlist *shortlist, QualSet quals, IndexDef empty)
{
	const TableScan *scan = &shortlist->demand->scan;

	add_btrees(shortlist, quals, empty);
	for (int t = 0; t < scan->nquals; t++)
		if (quals & QUAL_BIT(t))
			add_unsorted(shortlist, quals, empty, &scan->quals[t]);
	if (scan->nearest != NULL && shortlist->arm == WHOLE_SCAN)
		add_unsorted(shortlist, quals, empty, scan->nearest);
}
