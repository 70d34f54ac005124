/* What an index costs: its size, and the work that it adds to writes. */
#include "search/index_cost.h"

#include <math.h>

/* The share of the table's rows that the index's predicate keeps. */
double
index_share_of_rows(const IndexDef *index)
{
	double share = 1;

	for (int p = 0; p < index->npredicate; p++)
		share *= index->predicate[p].selectivity;
	return share;
}

/* On a table or partition of so many rows and pages. */
IndexSize
index_size(const IndexDef *index, double rows, double pages)
{
	const IndexMethod *method = index_method(index);
	IndexSize size = {.entries = rows * index_share_of_rows(index)};

	size.pages = method->pages(index, size.entries, pages);
	if (method->share_always_read != NULL)
		size.always_read = size.pages * method->share_always_read(index->keys[0].family);
	return size;
}

/* The statistics describe one partition, so the index is sized on that and scaled up. */
double
index_bytes(const Table *table, const IndexDef *index)
{
	double scale = fmax(table->rows, 1) / fmax(table->sample_rows, 1);
	double pages = scale * index_size(index, table->sample_rows, table->pages / scale).pages;

	return PAGE_BYTES * ceil(pages + PARTITION_PAGES * table->partitions);
}

/* The work that the index would have added to the table's recorded writes. */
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
	return entries * index_share_of_rows(index) * index_method(index)->write_pages +
		   newly_moved * table->nindexes * TREE_WRITE_PAGES;
}

/* Of two indexes for the same demands, the better has the lower work times this. */
double
index_size_penalty(const IndexDef *index, double bytes)
{
	return pow(bytes + NEGLIGIBLE_BYTES, SIZE_EXPONENT) *
		   pow(KEY_PENALTY, index->nkeys + index->nincluded);
}
