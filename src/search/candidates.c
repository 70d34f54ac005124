/*
 * The indexes worth considering for one demand.
 *
 * A B-tree is a head of keys compared for equality, then a tail: lists, a
 * range or the order, and keys that are only tested.  All sensible heads and
 * tails are predicted, and so is an index of each other method that suits a
 * qual; each of those also with every predicate that the scan allows.  The best
 * few are kept, and then tried again with the columns for an index-only scan.
 *
 * This is only a shortlist: the choice is checked against the planner's plan.
 */
#include "search/candidates.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "search/predict.h"
#include "search/price.h"
#include "search/selectivity.h"

#define MAX_HEAD_QUALS 5 /* every subset of these is tried */
#define MAX_TAIL_QUALS 4
#define MAX_COMBINED_QUALS 2 /* beside the one that an unsorted index is for */
#define MAX_KEYS 8
#define MAX_KEPT 10

/* Each demand looks at the others to order its keys.  A sample keeps that from being quadratic. */
#define MAX_DEMANDS_COMPARED 200

/* The few best with one first key must leave room for others, should the planner refuse them. */
#define MAX_KEPT_PER_LEAD 6

typedef struct Scored
{
	IndexDef index;
	double work;
	double bytes;
	double score;
} Scored;

typedef struct Builder
{
	const Table *table;
	const Demand *demand;
	int arm;
	QualSet predicates; /* the quals that can be in one */
	int nscored;
	Scored *scored;
} Builder;

typedef struct QualList
{
	int count;
	const Qual *quals[MAX_QUALS];
} QualList;

static double
work_with(const Builder *builder, const IndexDef *index)
{
	return prediction_work(predict(builder->demand, index, builder->arm, MODE_ANY)) +
		   demand_fixed_work(builder->demand);
}

static bool
is_buildable(const IndexDef *index)
{
	for (int k = 0; k < index->nkeys; k++)
		if (index->keys[k].stats->fails ||
			(index->keys[k].stats->too_wide && index_method(index)->can_return))
			return false;
	for (int p = 0; p < index->npredicate; p++)
		if (index->predicate[p].key.stats->fails)
			return false;
	return index->nkeys > 0 && index->nkeys <= MAX_KEYS;
}

static bool
predicate_pays(const Table *table, const IndexDef *index)
{
	IndexDef whole = *index;
	const Qual *qual = index->predicate;

	/*
	 * A test has no other values that later statements could ask for, and no key
	 * can search an exception.  But leaving out a key's own nulls only saves space.
	 */
	if ((qual_is_test(qual) || qual->kind == QUAL_EXCEPT) &&
		!(qual->kind == QUAL_NOT_NULL && key_same(index->keys, &qual->key)))
		return true;
	whole.npredicate = 0;
	return index_bytes(table, &whole) - index_bytes(table, index) >= PARTIAL_MIN_SAVING;
}

static void
keep(Builder *builder, const IndexDef *index)
{
	double work = work_with(builder, index);
	double bytes = index_bytes(builder->table, index);

	if (!isinf(work))
		APPEND(builder->scored, builder->nscored) =
			(Scored){*index, work, bytes, work * index_size_penalty(index, bytes)};
}

static void
consider(Builder *builder, const IndexDef *index)
{
	if (is_buildable(index) && (index->npredicate == 0 || predicate_pays(builder->table, index)))
		keep(builder, index);
}

/* Considers the index with the qual's key after its own, and returns it. */
static IndexDef
extend(Builder *builder, IndexDef index, const Qual *qual)
{
	int before = index.nkeys;

	if (before == 0 && qual_keeps_nearly_all(qual))
		return index;
	index_add_key(&index, &qual->key);
	if (index.nkeys > before)
		consider(builder, &index);
	for (int k = 0; k < qual->nlater_keys && index.nkeys == before + k + 1; k++)
	{
		index_add_key(&index, &qual->later_keys[k]);
		consider(builder, &index);
	}
	return index;
}

static void
extend_by_order(Builder *builder, IndexDef index, const QualList *tail)
{
	int before = index.nkeys;

	index_add_order(&index, &builder->demand->scan);
	for (IndexDef part = index; part.nkeys > before; part.nkeys--)
		consider(builder, &part);
	for (int i = 0; i < tail->count && index.nkeys > before; i++)
		index = extend(builder, index, tail->quals[i]);
}

static void
add_tails(Builder *builder, const IndexDef *head, const QualList *tail)
{
	consider(builder, head);
	if (builder->arm == WHOLE_SCAN)
		extend_by_order(builder, *head, tail);
	for (int first = 0; first < tail->count; first++)
	{
		IndexDef index = extend(builder, *head, tail->quals[first]);

		if (builder->arm == WHOLE_SCAN)
			extend_by_order(builder, index, tail);
		for (int i = 0; i < tail->count; i++)
			index = extend(builder, index, tail->quals[i]);
	}
}

/* NULL if the scan has none. */
static const Qual *
qual_fixing_key(const TableScan *scan, const Key *key)
{
	for (int t = 0; t < scan->nquals; t++)
		if (qual_fixes_key(&scan->quals[t]) && key_same(&scan->quals[t].key, key))
			return &scan->quals[t];
	return NULL;
}

static int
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

static void
add_btrees(Builder *builder, QualSet quals, IndexDef empty)
{
	const TableScan *scan = &builder->demand->scan;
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

	IndexDef tenant = tenant_key(builder->table, &head, empty);
	int free_quals = 0;

	for (int i = 0; i < head.count; i++)
		if (head.quals[i]->key.is_expression || !index_returns(&tenant, head.quals[i]->key.name))
			head.quals[free_quals++] = head.quals[i];
	head.count = free_quals;
	keep_best(&head, MAX_HEAD_QUALS);
	keep_best(&tail, MAX_TAIL_QUALS);
	put_shared_first(builder->table, &head);
	for (int subset = 0; subset < 1 << head.count; subset++)
	{
		IndexDef index = tenant;

		for (int i = 0; i < head.count; i++)
			if (subset & 1 << i)
				index_add_key(&index, &head.quals[i]->key);
		if (index.nkeys == 0 || !leads_with_one_value(builder->table, &index, &head))
			add_tails(builder, &index, &tail);
	}
}

/* Considers the index with the most selective of the other quals too, equalities in front. */
static void
add_combined(Builder *builder, QualSet quals, const IndexDef *single)
{
	const TableScan *scan = &builder->demand->scan;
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
		consider(builder, &index);
	}
}

/* Considers an index of each method that does not sort, and that suits the qual or distance. */
static void
add_unsorted(Builder *builder, QualSet quals, IndexDef empty, const Qual *qual)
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
		consider(builder, &index);
		if ((*each)->combines)
			add_combined(builder, quals, &index);
	}
}

/* Considers every index for these quals.  "empty" has no keys yet, and may have a predicate. */
static void
add_indexes(Builder *builder, QualSet quals, IndexDef empty)
{
	const TableScan *scan = &builder->demand->scan;

	add_btrees(builder, quals, empty);
	for (int t = 0; t < scan->nquals; t++)
		if (quals & QUAL_BIT(t))
			add_unsorted(builder, quals, empty, &scan->quals[t]);
	if (scan->nearest != NULL && builder->arm == WHOLE_SCAN)
		add_unsorted(builder, quals, empty, scan->nearest);
}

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
varies_across_demands(const Builder *builder, const Qual *qual)
{
	const Table *table = builder->table;

	for (const Demand *demand = table->demands; demand < table->demands + table->ndemands; demand++)
		for (int t = 0; t < demand->scan.nquals && demand != builder->demand; t++)
		{
			const Qual *other = &demand->scan.quals[t];

			if (other->key.stats == qual->key.stats && !qual_is_test(other) &&
				text_compare(other->op, qual->op) == 0 && !qual_implies(other, qual) &&
				!qual_implies(qual, other) && search_alike(&demand->scan, &builder->demand->scan))
				return true;
		}
	return false;
}

/* A predicate must hold for the values that later executions bring, and in a generic plan. */
static bool
can_be_predicate(const Builder *builder, const Qual *qual)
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
		   !varies_across_demands(builder, qual);
}

/* Does the qual keep few enough rows to be a predicate by itself? */
static bool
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
add_with_predicate(Builder *builder, QualSet quals, QualSet predicate)
{
	const TableScan *scan = &builder->demand->scan;
	IndexDef index = {.method = DEFAULT_METHOD};

	for (int t = 0; t < scan->nquals; t++)
		if (predicate & QUAL_BIT(t))
			APPEND(index.predicate, index.npredicate) = scan->quals[t];
	assert(index.npredicate > 0);
	add_indexes(builder, quals & ~predicate, index);

	/* The predicate may be all that is needed, but an index must have some key. */
	const Key *key = &index.predicate->key;

	if (key->is_expression && key->columns.count > 0 &&
		column_as_key(builder->demand, key->columns.items[0]) != NULL)
		key = column_as_key(builder->demand, key->columns.items[0]);
	index_add_key(&index, key);
	consider(builder, &index);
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

static void
add_partial_indexes(Builder *builder, QualSet quals)
{
	const TableScan *scan = &builder->demand->scan;
	QualSet possible = builder->predicates;
	QualSet together = 0; /* those that narrow the index, but each too little */

	for (int t = 0; t < scan->nquals; t++)
	{
		const Qual *qual = &scan->quals[t];

		if (possible & QUAL_BIT(t) && keeps_few(qual))
			add_with_predicate(builder, quals, with_other_bounds(scan, possible, t));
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
			add_btrees(builder, quals, empty);
		}
	}
	if (together != 0 && demand_selectivity(builder->demand, together) <= PARTIAL_MAX_SHARE)
		add_with_predicate(builder, quals, together);
}

/* Is the table only appended to, as far as its recorded writes show? */
static bool
keeps_its_order(const TableNote *writes)
{
	return writes == NULL || (double) (writes->updated + writes->deleted) <=
								 RANGES_MAX_CHURN * (double) writes->inserted;
}

/*
 * An index of page ranges is so small that its score would forgive it much more
 * work.  It stays only if the best index of rows is hardly better, and far larger.
 * One that copies all the scan's columns is left to compete by its score.
 */
static void
drop_poor_range_indexes(Builder *builder)
{
	Scored best = {.score = INFINITY};
	int kept = 0;

	for (const Scored *each = builder->scored; each < builder->scored + builder->nscored; each++)
		if (index_method(&each->index)->pages_per_range == 0 && each->score < best.score &&
			!index_returns_all(&each->index, &builder->demand->scan))
			best = *each;
	for (const Scored *each = builder->scored; each < builder->scored + builder->nscored; each++)
		if (index_method(&each->index)->pages_per_range == 0 ||
			(each->work <= RANGES_MAX_LOSS * best.work &&
			 RANGES_MIN_SHRINK * each->bytes <= best.bytes &&
			 keeps_its_order(builder->table->writes)))
			builder->scored[kept++] = *each;
	builder->nscored = kept;
}

/* As a key a column takes no more room, and serves a demand that fixes it after the other keys. */
static void
carry_column(const Table *table, IndexDef *index, const Key *column)
{
	for (int d = 0; d < table->ndemands; d += demand_stride(table))
	{
		const TableScan *scan = &table->demands[d].scan;
		const Qual *qual = qual_fixing_key(scan, column);
		int fixed = 0;

		while (fixed < index->nkeys && qual_fixing_key(scan, &index->keys[fixed]) != NULL)
			fixed++;
		if (qual != NULL && qual_searchable(qual) && fixed == index->nkeys)
		{
			index_add_key(index, &qual->key);
			return;
		}
	}
	APPEND(index->included, index->nincluded) = *column;
}

/* Would an index-only scan of this index return or test the column? */
static bool
needs_column(const TableScan *scan, const IndexDef *index, const char *column)
{
	for (int t = 0; t < scan->nquals; t++)
		if (qual_reads(&scan->quals[t], column) && !index_holds(index, &scan->quals[t]))
			return true;
	return strings_have(&scan->columns, column);
}

/*
 * Adds the columns that an index-only scan lacks.  INCLUDE ends deduplication, so
 * where few values repeat often they become keys.  False if they are too many or
 * too wide.
 */
static bool
cover(const Builder *builder, IndexDef *index)
{
	const Demand *demand = builder->demand;
	IndexDef as_keys = *index;
	bool all_sort = true;
	double width = 0;
	int added = 0;

	for (const Key *column = demand->column_keys;
		 column < demand->column_keys + demand->ncolumn_keys; column++)
	{
		if (index_returns(index, column->name) || !needs_column(&demand->scan, index, column->name))
			continue;
		width += column->stats->width;
		if (column->stats->too_wide || column->stats->fails || ++added > COVERING_MAX_COLUMNS ||
			width > COVERING_MAX_WIDTH)
			return false;
		carry_column(builder->table, index, column);
		index_add_key(&as_keys, column);
		all_sort &= column->family != NULL;
	}
	if (all_sort && index_bytes(builder->table, &as_keys) <=
						(1 - DEDUPLICATION_MIN_SAVING) * index_bytes(builder->table, index))
		*index = as_keys;
	return true;
}

/* Considers the index as one for an index-only scan, if that saves enough on the plain one. */
static void
add_covering(Builder *builder, IndexDef index)
{
	const Demand *demand = builder->demand;

	if (!index_method(&index)->can_return || index.nkeys == 0)
		return;

	double before = work_with(builder, &index);

	if (!cover(builder, &index))
		return;

	double after = work_with(builder, &index);
	IndexSize size = index_size(&index, demand->rows, demand->pages);

	if (COVERING_MIN_DENSITY * size.pages <= demand->pages * index_share_of_rows(&index) &&
		before >= COVERING_MIN_GAIN * after &&
		before - after >= COVERING_MIN_PAGES * (double) demand->scan.counts.calls)
		consider(builder, &index);
}

/*
 * With nothing to search for, a narrow copy can still stand in for a wide table.
 * It is in the order of the scan's groups, which spares their sort, or else leads
 * with the column that is likeliest to be searched: the one with most values.
 */
static void
add_narrow_copy(Builder *builder)
{
	const Demand *demand = builder->demand;
	IndexDef index = {.method = DEFAULT_METHOD};
	const Key *lead = NULL;

	for (const Key *key = demand->column_keys; key < demand->column_keys + demand->ncolumn_keys;
		 key++)
		if (key->family != NULL && (lead == NULL || key->stats->distinct > lead->stats->distinct))
			lead = key;
	index_add_order(&index, &demand->scan);
	if (index.nkeys == 0 && lead != NULL)
		index_add_key(&index, lead);
	if (index.nkeys > 0 && index_returns_all(&index, &demand->scan))
		consider(builder, &index);
	else
		add_covering(builder, index);
}

/* The keys, without those that are this column. */
static int
without_column(Key **keys, int count, const Key *column)
{
	const Key *old = *keys;
	int kept = 0;

	*keys = NULL;
	for (int k = 0; k < count; k++)
		if (!key_same(&old[k], column))
			APPEND(*keys, kept) = old[k];
	return kept;
}

/*
 * An index-only scan needs no column for a qual that the predicate holds.  So even
 * a state that most rows have is worth a predicate, if the index shrinks by it.
 */
static void
trade_columns_for_predicates(Builder *builder, Scored covering)
{
	const TableScan *scan = &builder->demand->scan;

	if (covering.index.npredicate > 0 || !index_returns_all(&covering.index, scan))
		return;
	for (Qual *qual = scan->quals; qual < scan->quals + scan->nquals; qual++)
	{
		IndexDef index = covering.index;

		if (qual->kind == QUAL_RANGE || !(builder->predicates & QUAL_BIT(qual - scan->quals)) ||
			keeps_few(qual))
			continue;
		index.npredicate = 1;
		index.predicate = qual;
		index.nkeys = without_column(&index.keys, index.nkeys, &qual->key);
		index.nincluded = without_column(&index.included, index.nincluded, &qual->key);
		if (index.nkeys > 0 && index_returns_all(&index, scan) &&
			index_bytes(builder->table, &index) <=
				fmin(covering.bytes - PARTIAL_MIN_SAVING, covering.bytes / MIN_GAIN))
			keep(builder, &index);
	}
}

static int
by_score(const void *left, const void *right)
{
	const Scored *a = left;
	const Scored *b = right;

	ORDER_BY(COMPARE(a->score, b->score));
	return index_compare(&a->index, &b->index);
}

/* The best one without the order stays in any case: some statements cannot take an index's. */
static void
keep_best_scored(Builder *builder)
{
	const TableScan *scan = &builder->demand->scan;
	bool has_unordered = false;
	int kept = 0;

	if (builder->nscored > 1)
		qsort(builder->scored, (size_t) builder->nscored, sizeof(Scored), by_score);

	Scored *best = NULL;

	for (int i = 0; i < builder->nscored && (kept < MAX_KEPT || !has_unordered); i++)
	{
		const IndexDef *index = &builder->scored[i].index;
		int same_lead = 0;
		bool repeated = false;

		for (int k = 0; k < kept; k++)
		{
			same_lead += key_same(best[k].index.keys, index->keys);
			repeated |= index_compare(&best[k].index, index) == 0;
		}

		bool first_unordered =
			!has_unordered && (scan->norder == 0 || !index_has_key(index, scan->order));

		if (first_unordered || (!repeated && same_lead < MAX_KEPT_PER_LEAD && kept < MAX_KEPT))
			APPEND(best, kept) = builder->scored[i];
		has_unordered |= first_unordered;
	}
	builder->scored = best;
	builder->nscored = kept;
}

/* The best indexes for the demand, or for one arm of its OR, best first.  Returns how many. */
int
demand_candidates(const Table *table, const Demand *demand, int arm, IndexDef **found)
{
	Builder builder = {.table = table, .demand = demand, .arm = arm};
	QualSet own = demand_quals(demand, 0, 0, 0);

	for (int t = 0; t < demand->scan.nquals; t++)
		if (can_be_predicate(&builder, &demand->scan.quals[t]))
			builder.predicates |= QUAL_BIT(t);
	if (arm != WHOLE_SCAN)
		own |= demand_quals(demand, 0, demand->or_clause, arm);
	for (int join = 0; join <= (arm == WHOLE_SCAN ? MAX_JOINS : 0); join++)
	{
		QualSet quals = own | demand_quals(demand, join, 0, 0);

		if (join > 0 && (quals == own || demand->declined_joins & 1 << (join - 1)))
			continue;
		add_indexes(&builder, quals, (IndexDef){.method = DEFAULT_METHOD});
		add_partial_indexes(&builder, quals);
	}
	drop_poor_range_indexes(&builder);
	keep_best_scored(&builder);
	if (arm == WHOLE_SCAN && !demand->scan.needs_table)
	{
		for (int i = 0, plain = builder.nscored; i < plain; i++)
			add_covering(&builder, builder.scored[i].index);
		add_narrow_copy(&builder);
		for (int i = 0, covering = builder.nscored; i < covering; i++)
			trade_columns_for_predicates(&builder, builder.scored[i]);
		keep_best_scored(&builder);
	}

	*found = NEW_ARRAY(IndexDef, builder.nscored);
	for (int i = 0; i < builder.nscored; i++)
		(*found)[i] = builder.scored[i].index;
	return builder.nscored;
}
