/*
 * The indexes worth considering for one demand.
 *
 * A B-tree is a head of keys compared for equality, then a tail: lists, a
 * range or the order, and keys that are only tested.  All sensible heads and
 * tails are predicted, and the best few kept.
 */
#include "search/candidates.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "search/predict.h"
#include "search/price.h"
#include "search/selectivity.h"

#define MAX_HEAD_QUALS 5 /* every subset of these is tried */
#define MAX_TAIL_QUALS 4
#define MAX_KEYS 8
#define MAX_KEPT 10

/* The few best with one first key must leave room for others, should the planner refuse them. */
#define MAX_KEPT_PER_LEAD 6

typedef struct Scored
{
	IndexDef index;
	double score;
} Scored;

typedef struct Builder
{
	const Table *table;
	const Demand *demand;
	int arm;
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
	return index->nkeys > 0 && index->nkeys <= MAX_KEYS;
}

static bool
predicate_pays(const Table *table, const IndexDef *index, double bytes)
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
	return index_bytes(table, &whole) - bytes >= PARTIAL_MIN_SAVING;
}

static void
consider(Builder *builder, const IndexDef *index)
{
	if (!is_buildable(index))
		return;

	double work = work_with(builder, index);
	double bytes = index_bytes(builder->table, index);

	if (!isinf(work) && (index->npredicate == 0 || predicate_pays(builder->table, index, bytes)))
		APPEND(builder->scored, builder->nscored) =
			(Scored){*index, work * index_size_penalty(index, bytes)};
}

/* Considers the index with one more key, and returns it. */
static IndexDef
extend(Builder *builder, IndexDef index, const Qual *qual)
{
	int before = index.nkeys;

	index_add_key(&index, &qual->key);
	if (index.nkeys > before)
		consider(builder, &index);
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

/* How many of the table's demands could start an index with the key. */
static int
sharers(const Table *table, const Key *key)
{
	int count = 0;

	for (int d = 0; d < table->ndemands; d++)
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

static void
put_shared_first(const Table *table, QualList *list)
{
	int counts[MAX_HEAD_QUALS];

	for (int i = 0; i < list->count; i++)
	{
		const Qual *qual = list->quals[i];
		int count = list->count > 1 ? sharers(table, &qual->key) : 0;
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
 * purpose, so they stay there.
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
					existing->npredicate == 0 && key_searches(&existing->keys[k], head->quals[t]))
					index_add_key(&run, &head->quals[t]->key);
		if (run.nkeys > best.nkeys)
			best = run;
	}
	return best;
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
		add_tails(builder, &index, &tail);
	}
}

/* Does any statement compare the key with other values? */
static bool
varies_across_demands(const Table *table, const Qual *qual)
{
	for (int d = 0; d < table->ndemands; d++)
		for (int t = 0; t < table->demands[d].scan.nquals; t++)
		{
			const Qual *other = &table->demands[d].scan.quals[t];

			if (!qual_is_test(other) &&
				(other->kind == QUAL_EXCEPT) == (qual->kind == QUAL_EXCEPT) &&
				key_same(&other->key, &qual->key) && !qual_implies(other, qual) &&
				!qual_implies(qual, other))
				return true;
		}
	return false;
}

/* A predicate must hold for values not yet seen, and in a generic plan. */
static bool
fits_predicate(const Table *table, const Qual *qual)
{
	if (!qual_searchable(qual) || qual->key.is_expression || qual->source != SOURCE_CONSTANT ||
		qual->varied || qual->selectivity > PARTIAL_MAX_SHARE)
		return false;
	if (qual_is_test(qual))
		return true;
	if (qual->values.count == 0 || !qual->key.stats->categorical || qual->key.opclass != NULL ||
		varies_across_demands(table, qual))
		return false;

	/* A rare state, not one of several equal shares. */
	return qual->kind == QUAL_EXCEPT ||
		   ((qual->kind == QUAL_EQUAL || qual->kind == QUAL_LIST) &&
			qual->selectivity * qual->key.stats->distinct < RARE_STATE * qual->values.count);
}

static void
add_partial_btrees(Builder *builder, QualSet quals)
{
	const TableScan *scan = &builder->demand->scan;

	for (int t = 0; t < scan->nquals; t++)
	{
		const Qual *qual = &scan->quals[t];

		if (!(quals & QUAL_BIT(t)) || qual->or_clause != 0 || !qual_searchable(qual))
			continue;

		IndexDef empty = {
			.method = DEFAULT_METHOD, .npredicate = 1, .predicate = NEW_ARRAY(Qual, 1)};

		if (fits_predicate(builder->table, qual))
		{
			*empty.predicate = *qual;
			add_btrees(builder, quals & ~QUAL_BIT(t), empty);
			extend(builder, empty, qual);
		}
		else if (!qual_is_test(qual) && !qual->key.is_expression &&
				 1 - qual->key.stats->null_share <= PARTIAL_MAX_SHARE)
		{
			/* No comparison finds a null, so a column that is mostly null need not index them. */
			*empty.predicate = (Qual){.key = qual->key,
									  .kind = QUAL_NOT_NULL,
									  .selectivity = 1 - qual->key.stats->null_share};
			add_btrees(builder, quals, empty);
		}
	}
}

static void
add_inverted(Builder *builder, QualSet quals)
{
	const TableScan *scan = &builder->demand->scan;

	for (int t = 0; t < scan->nquals; t++)
		if (quals & QUAL_BIT(t) && qual_searchable(&scan->quals[t]) &&
			scan->quals[t].kind == QUAL_MATCH)
			extend(builder, (IndexDef){.method = scan->quals[t].method}, &scan->quals[t]);
}

/* As a key a column takes no more room, and serves a demand that fixes it after the other keys. */
static void
carry_column(const Table *table, IndexDef *index, const Key *column)
{
	for (int d = 0; d < table->ndemands; d++)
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

static void
add_covering(Builder *builder, IndexDef plain)
{
	const Demand *demand = builder->demand;
	IndexDef index = plain;
	double width = 0;

	for (int c = 0; c < demand->ncolumn_keys && index_method(&index)->can_return; c++)
	{
		const Key *column = &demand->column_keys[c];

		if (index_returns(&index, column->name))
			continue;
		if (column->stats->too_wide || column->stats->fails ||
			index.nkeys - plain.nkeys + index.nincluded == COVERING_MAX_COLUMNS)
			return;
		carry_column(builder->table, &index, column);
		width += column->stats->width;
	}

	double before = work_with(builder, &plain);
	double after = work_with(builder, &index);

	if (width <= COVERING_MAX_WIDTH &&
		COVERING_MIN_DENSITY * index_size(&index, demand->rows, demand->pages).pages <=
			demand->pages * index_share_of_rows(&index) &&
		before >= COVERING_MIN_GAIN * after &&
		before - after >= COVERING_MIN_PAGES * (double) demand->scan.counts.calls)
		consider(builder, &index);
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
	Builder builder = {table, demand, arm, 0, NULL};
	QualSet own = demand_quals(demand, 0, 0, 0);

	if (arm != WHOLE_SCAN)
		own |= demand_quals(demand, 0, demand->or_clause, arm);
	for (int join = 0; join <= (arm == WHOLE_SCAN ? MAX_JOINS : 0); join++)
	{
		QualSet quals = own | demand_quals(demand, join, 0, 0);

		if (join > 0 && (quals == own || demand->declined_joins & 1 << (join - 1)))
			continue;
		add_btrees(&builder, quals, (IndexDef){.method = DEFAULT_METHOD});
		add_partial_btrees(&builder, quals);
		add_inverted(&builder, quals);
	}
	keep_best_scored(&builder);
	for (int i = 0, plain = builder.nscored; i < plain && arm == WHOLE_SCAN; i++)
		add_covering(&builder, builder.scored[i].index);
	keep_best_scored(&builder);

	*found = NEW_ARRAY(IndexDef, builder.nscored);
	for (int i = 0; i < builder.nscored; i++)
		(*found)[i] = builder.scored[i].index;
	return builder.nscored;
}
