/* What an index costs: its size, and the work that it adds to writes. */
#include "search/price.h"

#include <math.h>
#include <string.h>

/* The layout of a B-tree leaf, as nbtree builds it. */
#define LEAF_BYTES (0.9 * (PAGE_BYTES - 40))
#define ENTRY_HEADER 8
#define LINE_POINTER 4
#define ROW_POINTER 6
#define MAX_POSTING_BYTES 800.0
#define INNER_PAGES 1.01

/* An inverted index takes about this many bytes for each byte of a row's value. */
#define INVERTED_GROWTH 1.5

/* Pages that one new entry touches; GIN adds several entries a row. */
#define BTREE_WRITE 3.0
#define INVERTED_WRITE 10.0

/* A deleted row's entry is removed later, in bulk. */
#define DELETE_SHARE 0.1

/*
 * A larger index must save pages: three times the bytes, or the end of
 * deduplication, takes about a third fewer.  So must each further key.
 */
#define SIZE_EXPONENT 0.27
#define KEY_PENALTY 1.08
#define NEGLIGIBLE_BYTES (256.0 * 1024)

static double
align(double offset, int alignment)
{
	return ceil(offset / alignment) * alignment;
}

static double
entry_bytes(const IndexDef *index)
{
	double bytes = ENTRY_HEADER;

	for (int k = 0; k < index->nkeys + index->nincluded; k++)
	{
		const Key *key = k < index->nkeys ? &index->keys[k] : &index->included[k - index->nkeys];

		bytes = align(bytes, key->stats->alignment) + key->stats->width;
	}
	return align(bytes, ENTRY_HEADER);
}

/* Rows with equal keys share an entry, where the types and the lack of INCLUDE allow. */
static double
bytes_per_row(const IndexDef *index, double rows)
{
	double entry = entry_bytes(index);
	double combinations = 1;
	double most = 1;
	bool deduplicates = index->nincluded == 0;

	for (int k = 0; k < index->nkeys; k++)
	{
		const KeyStats *stats = index->keys[k].stats;

		deduplicates &= stats->deduplicates;
		combinations *= stats->distinct;
		most = fmax(most, stats->distinct);
	}
	if (!deduplicates)
		return entry + LINE_POINTER;

	double groups = clamp(-combinations * expm1(-rows / combinations), fmin(most, rows), rows);
	double per_entry = clamp(rows / groups, 1, fmax((MAX_POSTING_BYTES - entry) / ROW_POINTER, 1));
	double postings = per_entry < 2 ? 2 * ROW_POINTER * (per_entry - 1) : ROW_POINTER * per_entry;

	return (entry + LINE_POINTER + postings) / per_entry;
}

double
index_entries_per_page(const IndexDef *index, double rows)
{
	return fmax(LEAF_BYTES / bytes_per_row(index, fmax(rows, 1)), 1);
}

/* Those that its predicate keeps. */
double
index_share_of_rows(const IndexDef *index)
{
	double share = 1;

	for (int p = 0; p < index->npredicate; p++)
		share *= index->predicate[p].selectivity;
	return share;
}

double
index_bytes(const Table *table, const IndexDef *index)
{
	double share = index_share_of_rows(index);
	double rows = table->rows * share;
	double pages = rows * entry_bytes(index) * INVERTED_GROWTH / PAGE_BYTES;

	if (index_is_btree(index))
		pages = INNER_PAGES * rows / index_entries_per_page(index, table->sample_rows * share);

	/* Each partition has a metapage, and a last page that is half empty. */
	return PAGE_BYTES * ceil(pages + 1.5 * table->partitions);
}

double
index_upkeep(const Table *table, const IndexDef *index)
{
	const TableNote *writes = table->writes;

	if (writes == NULL)
		return 0;

	double already_moved = 0; /* updates that some index already keeps from being heap-only */
	double newly_moved = 0;

	for (int c = 0; c < writes->ncolumns; c++)
	{
		const ColumnWrites *column = &writes->columns[c];
		bool indexed = false;

		for (int i = 0; i < table->nindexes && column->updated > 0; i++)
			indexed |= index_reads(&table->indexes[i], column->name);
		if (indexed)
			already_moved += (double) column->updated;
		else if (index_reads(index, column->name))
			newly_moved += (double) column->updated;
	}
	already_moved = fmin(already_moved, (double) writes->updated);
	newly_moved = fmin(newly_moved, (double) writes->updated - already_moved);

	double entries = (double) writes->inserted + already_moved + newly_moved +
					 DELETE_SHARE * (double) writes->deleted;

	/* An update that is no longer heap-only adds an entry to every other index as well. */
	return entries * index_share_of_rows(index) *
			   (index_is_btree(index) ? BTREE_WRITE : INVERTED_WRITE) +
		   newly_moved * table->nindexes * BTREE_WRITE;
}

/* Of two indexes for the same demands, the better has the lower work times burden. */
double
index_size_penalty(const IndexDef *index, double bytes)
{
	return pow(bytes + NEGLIGIBLE_BYTES, SIZE_EXPONENT) *
		   pow(KEY_PENALTY, index->nkeys + index->nincluded);
}
