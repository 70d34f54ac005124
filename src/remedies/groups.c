/* Prices a lookup for each group of a table, in place of reading all its rows. */
#include "remedies/groups.h"

#include "optimizer/optimizer.h"

#include "advise/labels.h"
#include "observe/probes.h"

/* The pages that the statement's recorded scans of the table touched, in one call. */
static double
recorded_pages(const Inquiry *inquiry, Oid relid)
{
	const Statement *statement = inquiry->statement;
	double pages = 0;

	for (const TableScan *scan = statement->scans; scan < statement->scans + statement->nscans;
		 scan++)
		pages += scan_is_of(scan, relid) ? (double) scan->counts.pages : 0;
	return pages / (double) Max(inquiry->info->record->calls, 1);
}

/* NULL unless the query groups all of one table by one column.  The keys are SortGroupClauses. */
RemedyChange *
change_lookup_for_each(const Inquiry *inquiry, const Query *query, const List *keys,
					   const char *cure)
{
	if (list_length(keys) != 1 || query->jointree->quals != NULL || query->groupingSets != NIL ||
		list_length(query->jointree->fromlist) != 1 ||
		!IsA(linitial(query->jointree->fromlist), RangeTblRef))
		return NULL;

	Expr *key = (Expr *) get_sortgroupclause_expr(linitial(keys), query->targetList);
	TableColumn column = column_of(query, key);
	HeapTuple statistics = NULL;
	double rows = 0;

	foreach_ptr (const TableHealth, table, inquiry->tables)
		if (table->relid == column.relid && list_length(table->leaves) == 1 &&
			relation_is_readable(table->relid))
		{
			statistics = column_statistics(column.relid, column.number);
			rows = ((LeafHealth *) linitial(table->leaves))->profile->size.rows;
		}
	if (statistics == NULL)
		return NULL;

	double groups = Min(1 / statistics_share_of_value(statistics, rows), rows);
	RemedyChange *change = change_make(
		column.relid,
		psprintf("it reads all of %s for about %s values of %s; %s", qualified_name(column.relid),
				 format_count(rounded(groups)), column_sql(column), cure));

	change->unplanned = true;
	change->pages = Max(inquiry->pages - recorded_pages(inquiry, column.relid), 0) +
					DESCENT_PAGES * (groups + 1);
	return change;
}
