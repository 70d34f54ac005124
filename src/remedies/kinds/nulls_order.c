/* A sort key whose NULLS order is not its index's, on a column that has no nulls. */
#include "remedies/kinds/kinds.h"

#include "access/genam.h"
#include "access/table.h"
#include "catalog/pg_am.h"
#include "optimizer/optimizer.h"

/* Has the table a B-tree in which the column's nulls come so, when it is read in that direction? */
static bool
has_index(TableColumn column, bool descending, bool nulls_first)
{
	Relation table = table_open(column.relid, AccessShareLock);
	bool found = false;

	foreach_oid (indexid, valid_indexes(table))
	{
		Relation index = index_open(indexid, AccessShareLock);

		for (int k = 0; index->rd_rel->relam == BTREE_AM_OID &&
						k < IndexRelationGetNumberOfKeyAttributes(index);
			 k++)
			found |= index->rd_index->indkey.values[k] == column.number &&
					 (((index->rd_indoption[k] & INDOPTION_DESC) != 0) != descending) ==
						 (((index->rd_indoption[k] & INDOPTION_NULLS_FIRST) != 0) != nulls_first);
		index_close(index, AccessShareLock);
	}
	table_close(table, NoLock);
	return found;
}

static RemedyChange *
change_for(const Inquiry *inquiry, const Query *query, const SortGroupClause *key,
		   const SortBy *raw)
{
	Expr *expression =
		(Expr *) get_sortgroupclause_expr((SortGroupClause *) key, query->targetList);
	TableColumn column = column_of(query, expression);
	bool descending = raw->sortby_dir == SORTBY_DESC;

	if (!OidIsValid(column.relid) || raw->sortby_dir == SORTBY_USING ||
		!has_index(column, descending, !key->nulls_first) ||
		!is_never_null(query, expression, true))
		return NULL;

	/* The words after the expression have no nodes. */
	Span span = with_parentheses(&inquiry->parsed, raw_span(&inquiry->parsed, raw->node));
	const Token *last =
		token_at(&inquiry->parsed, span.end - 1) + (raw->sortby_dir != SORTBY_DEFAULT);
	const char *text = span_text((Span){span.start, last->span.end});

	span.end = last[raw->sortby_nulls != SORTBY_NULLS_DEFAULT ? 2 : 0].span.end;
	if (key->nulls_first == descending)
		text = psprintf("%s NULLS %s", text, descending ? "LAST" : "FIRST");
	return change_text(inquiry, column.relid, span, text,
					   psprintf("%s has no nulls, yet an index gives its order only if the "
								"statement puts them where the index does",
								column_sql(column)));
}

static List *
propose(const Inquiry *inquiry)
{
	List *changes = NIL;
	ListCell *key;
	ListCell *raw;

	foreach_ptr (const Query, query, inquiry->parsed.queries)
	{
		const SelectStmt *select = raw_select_of(&inquiry->parsed, query);

		forboth (key, query->sortClause, raw, select ? select->sortClause : NIL)
		{
			RemedyChange *change = change_for(inquiry, query, lfirst(key), lfirst(raw));

			if (change != NULL)
				changes = lappend(changes, change);
		}
	}
	return changes;
}

const RemedyKind nulls_order_remedy = {"nulls_order", EFFECT_NONE, propose};
