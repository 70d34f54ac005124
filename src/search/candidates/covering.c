/* Tries the best indexes again, with the columns that an index-only scan would need. */
#include "search/candidates/covering.h"

#include <math.h>

#include "search/candidates/keys.h"
#include "search/candidates/partial.h"
#include "search/index_cost.h"

/* As a key a column takes no more room, and serves a demand that fixes it after the other keys. */
static void
carry_column(const Table *table, IndexDef *index, const Key *column)
{
	for (int d = 0; d < table->ndemands; d += demand_stride(table))
	{
		const TableScan *scan = &table->demands[d].scan;
		const Qual *qual = qual_fixing_key(scan, column);
		int fixed = 0;

		if (qual == NULL || !qual_searchable(qual))
			continue;
		while (fixed < index->nkeys && qual_fixing_key(scan, &index->keys[fixed]) != NULL)
			fixed++;
		if (fixed == index->nkeys)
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
cover(const Shortlist *shortlist, IndexDef *index)
{
	const Demand *demand = shortlist->demand;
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
		carry_column(shortlist->table, index, column);
		index_add_key(&as_keys, column);
		all_sort &= column->family != NULL;
	}
	if (all_sort && index_bytes(shortlist->table, &as_keys) <=
						(1 - DEDUPLICATION_MIN_SAVING) * index_bytes(shortlist->table, index))
		*index = as_keys;
	return true;
}

/* Considers the index as one for an index-only scan, if that saves enough on the plain one. */
static void
add_covering(Shortlist *shortlist, IndexDef index)
{
	const Demand *demand = shortlist->demand;

	if (!index_method(&index)->can_return || index.nkeys == 0)
		return;

	double before = shortlist_work(shortlist, &index);

	if (!cover(shortlist, &index))
		return;

	double after = shortlist_work(shortlist, &index);
	IndexSize size = index_size(&index, demand->rows, demand->pages);

	if (COVERING_MIN_DENSITY * size.pages <= demand->pages * index_share_of_rows(&index) &&
		before >= COVERING_MIN_GAIN * after &&
		before - after >= COVERING_MIN_PAGES * (double) demand->scan.counts.calls)
		shortlist_consider(shortlist, &index);
}

/*
 * With nothing to search for, a narrow copy can still stand in for a wide table.
 * It is in the order of the scan's groups, which spares their sort, or else leads
 * with the column that is likeliest to be searched: the one with most values.
 */
static void
add_narrow_copy(Shortlist *shortlist)
{
	const Demand *demand = shortlist->demand;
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
		shortlist_consider(shortlist, &index);
	else
		add_covering(shortlist, index);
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
trade_columns_for_predicates(Shortlist *shortlist, Scored covering)
{
	const TableScan *scan = &shortlist->demand->scan;

	if (covering.index.npredicate > 0 || !index_returns_all(&covering.index, scan))
		return;
	for (Qual *qual = scan->quals; qual < scan->quals + scan->nquals; qual++)
	{
		IndexDef index = covering.index;

		if (qual->kind == QUAL_RANGE || !(shortlist->predicates & QUAL_BIT(qual - scan->quals)) ||
			keeps_few(qual))
			continue;
		index.npredicate = 1;
		index.predicate = qual;
		index.nkeys = without_column(&index.keys, index.nkeys, &qual->key);
		index.nincluded = without_column(&index.included, index.nincluded, &qual->key);
		if (index.nkeys > 0 && index_returns_all(&index, scan) &&
			index_bytes(shortlist->table, &index) <=
				fmin(covering.bytes - PARTIAL_MIN_SAVING, covering.bytes / MIN_GAIN))
			shortlist_keep(shortlist, &index);
	}
}

/* The shortlist has been trimmed, and is so again afterwards. */
void
add_covering_indexes(Shortlist *shortlist)
{
	for (int i = 0, plain = shortlist->nscored; i < plain; i++)
		add_covering(shortlist, shortlist->scored[i].index);
	add_narrow_copy(shortlist);
	for (int i = 0, covering = shortlist->nscored; i < covering; i++)
		trade_columns_for_predicates(shortlist, shortlist->scored[i]);
	shortlist_trim(shortlist);
}
