/*
 * The indexes worth considering for one demand.
 *
 * A B-tree is a head of keys compared for equality, then a tail: lists, a
 * range or the order, and keys that are only tested.  All sensible heads and
 * tails are predicted, and the best few kept.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "search/workload.h"

#define MAX_HEAD_TERMS 5 /* every subset of these is tried */
#define MAX_TAIL_TERMS 4
#define MAX_KEYS 8
#define MAX_KEPT 10

/* The few best with one first key must leave room for others, should the planner refuse them. */
#define MAX_KEPT_PER_LEAD 6

/* A predicate narrows an index's use, so it must leave out nearly all of a sizeable index. */
#define PARTIAL_MAX_SHARE 0.1
#define PARTIAL_MIN_SAVING (512.0 * 1024)

/* Included columns widen every entry, so they must save most of many pages. */
#define COVERING_MAX_COLUMNS 3
#define COVERING_MAX_WIDTH 48.0
#define COVERING_MIN_DENSITY 2.0 /* entries a page over rows a page: it is no copy of the table */
#define COVERING_MIN_GAIN 3.0
#define COVERING_MIN_PAGES 50.0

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

typedef struct TermList
{
	int count;
	const Term *terms[MAX_TERMS];
} TermList;

static double
work_with(const Builder *builder, const IndexDef *index)
{
	return prediction_work(predict(builder->demand, index, builder->arm, MODE_ANY)) +
		   demand_slack(builder->demand);
}

static bool
is_buildable(const IndexDef *index)
{
	for (int k = 0; k < index->nkeys; k++)
		if (index->keys[k].facts->fails ||
			(index->keys[k].facts->too_wide && index_is_btree(index)))
			return false;
	return index->nkeys > 0 && index->nkeys <= MAX_KEYS;
}

static bool
predicate_pays(const Table *table, const IndexDef *index, double bytes)
{
	IndexDef whole = *index;
	TermKind kind = index->predicate[0].kind;

	/* A flag has no other values to come, and no key can search an exception. */
	if (kind >= TERM_EXCEPT &&
		!(kind == TERM_NOT_NULL && key_same(index->keys, &index->predicate[0].key)))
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
			(Scored){*index, work * index_burden(index, bytes)};
}

/* Considers the index with one more key, and returns it. */
static IndexDef
extend(Builder *builder, IndexDef index, const Term *term)
{
	int before = index.nkeys;

	index_add_key(&index, &term->key);
	if (index.nkeys > before)
		consider(builder, &index);
	return index;
}

static void
extend_by_order(Builder *builder, IndexDef index, const TermList *tail)
{
	int before = index.nkeys;

	index_add_order(&index, &builder->demand->scan);
	for (IndexDef part = index; part.nkeys > before; part.nkeys--)
		consider(builder, &part);
	for (int i = 0; i < tail->count && index.nkeys > before; i++)
		index = extend(builder, index, tail->terms[i]);
}

static void
add_tails(Builder *builder, const IndexDef *head, const TermList *tail)
{
	consider(builder, head);
	if (builder->arm == WHOLE_SCAN)
		extend_by_order(builder, *head, tail);
	for (int first = 0; first < tail->count; first++)
	{
		IndexDef index = extend(builder, *head, tail->terms[first]);

		if (builder->arm == WHOLE_SCAN)
			extend_by_order(builder, index, tail);
		for (int i = 0; i < tail->count; i++)
			index = extend(builder, index, tail->terms[i]);
	}
}

/* NULL if the scan has none. */
static const Term *
term_pinning(const TableScan *scan, const Key *key)
{
	for (int t = 0; t < scan->nterms; t++)
		if (term_pins(&scan->terms[t]) && key_same(&scan->terms[t].key, key))
			return &scan->terms[t];
	return NULL;
}

/* How many of the table's demands could start an index with the key. */
static int
sharers(const Table *table, const Key *key)
{
	int count = 0;

	for (int d = 0; d < table->ndemands; d++)
		count += term_pinning(&table->demands[d].scan, key) != NULL;
	return count;
}

static int
by_selectivity(const void *left, const void *right)
{
	const Term *a = *(const Term *const *) left;
	const Term *b = *(const Term *const *) right;

	ORDER_BY(COMPARE(a->selectivity, b->selectivity));
	return term_compare(a, b);
}

/* Keeps the most selective terms, one for each key. */
static void
keep_best(TermList *list, int most)
{
	int kept = 0;

	qsort(list->terms, (size_t) list->count, sizeof(Term *), by_selectivity);
	for (int i = 0; i < list->count && kept < most; i++)
	{
		int same = 0;

		while (same < kept && !key_same(&list->terms[same]->key, &list->terms[i]->key))
			same++;
		if (same == kept)
			list->terms[kept++] = list->terms[i];
	}
	list->count = kept;
}

static void
put_shared_first(const Table *table, TermList *list)
{
	int counts[MAX_HEAD_TERMS];

	for (int i = 0; i < list->count; i++)
	{
		const Term *term = list->terms[i];
		int count = list->count > 1 ? sharers(table, &term->key) : 0;
		int at = i;

		for (; at > 0 && counts[at - 1] < count; at--)
		{
			counts[at] = counts[at - 1];
			list->terms[at] = list->terms[at - 1];
		}
		counts[at] = count;
		list->terms[at] = term;
	}
}

/*
 * The tenant key: the longest run of keys that lead an existing index and that
 * the scan compares with a value.  The schema's authors put them first on
 * purpose, so they stay there.
 */
static IndexDef
tenant_key(const Table *table, const TermList *head, IndexDef empty)
{
	IndexDef best = empty;

	for (int i = 0; i < table->nindexes; i++)
	{
		const IndexDef *existing = &table->indexes[i];
		IndexDef run = empty;

		for (int k = 0; k < existing->nkeys && k == run.nkeys && index_is_btree(existing); k++)
			for (int t = 0; t < head->count; t++)
				if (head->terms[t]->kind == TERM_EQUAL && head->terms[t]->source != SOURCE_JOIN &&
					existing->npredicate == 0 && key_searches(&existing->keys[k], head->terms[t]))
					index_add_key(&run, &head->terms[t]->key);
		if (run.nkeys > best.nkeys)
			best = run;
	}
	return best;
}

static void
add_btrees(Builder *builder, TermSet terms, IndexDef empty)
{
	const TableScan *scan = &builder->demand->scan;
	TermList head = {0};
	TermList tail = {0};

	for (int t = 0; t < scan->nterms; t++)
	{
		const Term *term = &scan->terms[t];
		TermList *list = term_pins(term) ? &head : &tail;

		if (terms & TERM_BIT(t) && term_searchable(term) && term->kind != TERM_MATCH &&
			term->families.count > 0)
			list->terms[list->count++] = term;
	}

	IndexDef tenant = tenant_key(builder->table, &head, empty);
	int free_terms = 0;

	for (int i = 0; i < head.count; i++)
		if (head.terms[i]->key.is_expression || !index_returns(&tenant, head.terms[i]->key.name))
			head.terms[free_terms++] = head.terms[i];
	head.count = free_terms;
	keep_best(&head, MAX_HEAD_TERMS);
	keep_best(&tail, MAX_TAIL_TERMS);
	put_shared_first(builder->table, &head);
	for (int subset = 0; subset < 1 << head.count; subset++)
	{
		IndexDef index = tenant;

		for (int i = 0; i < head.count; i++)
			if (subset & 1 << i)
				index_add_key(&index, &head.terms[i]->key);
		add_tails(builder, &index, &tail);
	}
}

/* Does any statement compare the key with other values? */
static bool
varies_across_demands(const Table *table, const Term *term)
{
	for (int d = 0; d < table->ndemands; d++)
		for (int t = 0; t < table->demands[d].scan.nterms; t++)
		{
			const Term *other = &table->demands[d].scan.terms[t];

			if (!term_is_flag(other) &&
				(other->kind == TERM_EXCEPT) == (term->kind == TERM_EXCEPT) &&
				key_same(&other->key, &term->key) && !term_implies(other, term) &&
				!term_implies(term, other))
				return true;
		}
	return false;
}

/* A predicate must hold for values not yet seen, and in a generic plan. */
static bool
fits_predicate(const Table *table, const Term *term)
{
	if (!term_searchable(term) || term->key.is_expression || term->source != SOURCE_CONSTANT ||
		term->varied || term->selectivity > PARTIAL_MAX_SHARE)
		return false;
	if (term_is_flag(term))
		return true;
	if (term->values.count == 0 || !term->key.facts->categorical || term->key.opclass != NULL ||
		varies_across_demands(table, term))
		return false;

	/* A rare state, not one of several equal shares. */
	return term->kind == TERM_EXCEPT ||
		   ((term->kind == TERM_EQUAL || term->kind == TERM_LIST) &&
			2 * term->selectivity * term->key.facts->distinct < term->values.count);
}

static void
add_partial_btrees(Builder *builder, TermSet terms)
{
	const TableScan *scan = &builder->demand->scan;

	for (int t = 0; t < scan->nterms; t++)
	{
		const Term *term = &scan->terms[t];

		if (!(terms & TERM_BIT(t)) || term->either != 0 || !term_searchable(term))
			continue;

		IndexDef empty = {.method = "btree", .npredicate = 1, .predicate = MODEL_NEW(Term, 1)};

		if (fits_predicate(builder->table, term))
		{
			*empty.predicate = *term;
			add_btrees(builder, terms & ~TERM_BIT(t), empty);
			extend(builder, empty, term);
		}
		else if (!term_is_flag(term) && !term->key.is_expression &&
				 1 - term->key.facts->null_share <= PARTIAL_MAX_SHARE)
		{
			/* No comparison finds a null, so a column that is mostly null need not index them. */
			*empty.predicate = (Term){.key = term->key,
									  .kind = TERM_NOT_NULL,
									  .selectivity = 1 - term->key.facts->null_share};
			add_btrees(builder, terms, empty);
		}
	}
}

static void
add_inverted(Builder *builder, TermSet terms)
{
	const TableScan *scan = &builder->demand->scan;

	for (int t = 0; t < scan->nterms; t++)
		if (terms & TERM_BIT(t) && term_searchable(&scan->terms[t]) &&
			scan->terms[t].kind == TERM_MATCH)
			extend(builder, (IndexDef){.method = scan->terms[t].method}, &scan->terms[t]);
}

/* As a key a column takes no more room, and serves a demand that pins it after the other keys. */
static void
carry_column(const Table *table, IndexDef *index, const Key *column)
{
	for (int d = 0; d < table->ndemands; d++)
	{
		const TableScan *scan = &table->demands[d].scan;
		const Term *term = term_pinning(scan, column);
		int pinned = 0;

		while (pinned < index->nkeys && term_pinning(scan, &index->keys[pinned]) != NULL)
			pinned++;
		if (term != NULL && term_searchable(term) && pinned == index->nkeys)
		{
			index_add_key(index, &term->key);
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

	for (int c = 0; c < demand->ncolumn_keys && index_is_btree(&index); c++)
	{
		const Key *column = &demand->column_keys[c];

		if (index_returns(&index, column->name))
			continue;
		if (column->facts->too_wide || column->facts->fails ||
			index.nkeys - plain.nkeys + index.nincluded == COVERING_MAX_COLUMNS)
			return;
		carry_column(builder->table, &index, column);
		width += column->facts->width;
	}

	double before = work_with(builder, &plain);
	double after = work_with(builder, &index);

	if (width <= COVERING_MAX_WIDTH &&
		index_entries_per_page(&index, demand->rows) >=
			COVERING_MIN_DENSITY * demand->rows / demand->pages &&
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
	TermSet own = demand_terms(demand, 0, 0, 0);

	if (arm != WHOLE_SCAN)
		own |= demand_terms(demand, 0, demand->either, arm);
	for (int join = 0; join <= (arm == WHOLE_SCAN ? MAX_JOINS : 0); join++)
	{
		TermSet terms = own | demand_terms(demand, join, 0, 0);

		if (join > 0 && (terms == own || demand->shunned_joins & 1 << (join - 1)))
			continue;
		add_btrees(&builder, terms, (IndexDef){.method = "btree"});
		add_partial_btrees(&builder, terms);
		add_inverted(&builder, terms);
	}
	keep_best_scored(&builder);
	for (int i = 0, plain = builder.nscored; i < plain && arm == WHOLE_SCAN; i++)
		add_covering(&builder, builder.scored[i].index);
	keep_best_scored(&builder);

	*found = MODEL_NEW(IndexDef, builder.nscored);
	for (int i = 0; i < builder.nscored; i++)
		(*found)[i] = builder.scored[i].index;
	return builder.nscored;
}
