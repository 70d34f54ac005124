/*
 * An ORDER BY with a LIMIT, or a min or max, for which the planner walks an index in the
 * hope of an early match.  The key is put in an expression of the same value, which that
 * index cannot give.
 */
#include "remedies/kinds/kinds.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

static bool
was_walked(const Inquiry *inquiry, Oid relid)
{
	const Statement *statement = inquiry->statement;

	for (const TableScan *scan = statement->scans; scan < statement->scans + statement->nscans;
		 scan++)
		if (!statement->at_risk && (scan->type == SCAN_INDEX || scan->type == SCAN_INDEX_ONLY) &&
			scan_is_of(scan, relid))
			return true;
	return false;
}

/*
 * The key is "written" so.  That may be an output column's name or number, which no
 * expression can use.
 */
static List *
with_change(List *changes, const Inquiry *inquiry, const Query *query, Expr *key,
			const Node *written)
{
	/* Under a cast or a collation the column would sort differently. */
	key = (Expr *) strip_implicit_coercions((Node *) key);

	TableColumn column = column_of(query, key);
	const ColumnRef *name = OidIsValid(column.relid) && IsA(key, Var)
								? (ColumnRef *) raw_node_of(&inquiry->parsed, key)
								: NULL;

	if (name != NULL && IsA(llast(name->fields), A_Star))
		name = IsA(written, ColumnRef) ? (ColumnRef *) written : NULL;
	if (name == NULL || !(IsA(written, ColumnRef) || IsA(written, A_Const)) ||
		!was_walked(inquiry, column.relid))
		return changes;

	const char *text = raw_text(&inquiry->parsed, name);
	Oid type = exprType((Node *) key);

	return lappend(changes,
				   change_text(inquiry, column.relid, raw_span(&inquiry->parsed, written),
							   type == INT4OID || type == INT8OID || type == DATEOID
								   ? psprintf("%s + 0", text)
								   : psprintf("COALESCE(%s, %s)", text, text),
							   psprintf("the planner walks an index in the order of %s, and meets "
										"the first match late; the changed statement reads all "
										"matches, so it is slower for values that match many rows",
										column_sql(column))));
}

static List *
propose(const Inquiry *inquiry)
{
	List *changes = NIL;

	foreach_ptr (const Query, query, inquiry->parsed.queries)
	{
		const SelectStmt *select =
			query->limitCount ? raw_select_of(&inquiry->parsed, query) : NULL;

		if (select != NULL && select->sortClause != NIL)
			changes = with_change(
				changes, inquiry, query,
				(Expr *) get_sortgroupclause_expr(linitial(query->sortClause), query->targetList),
				linitial_node(SortBy, select->sortClause)->node);
		foreach_node (TargetEntry, entry, query->groupClause == NIL ? query->targetList : NIL)
		{
			const Aggref *call = (Aggref *) entry->expr;
			const FuncCall *raw = is_min_or_max(entry->expr)
									  ? (FuncCall *) raw_node_of(&inquiry->parsed, call)
									  : NULL;

			if (raw != NULL)
				changes =
					with_change(changes, inquiry, query,
								linitial_node(TargetEntry, call->args)->expr, linitial(raw->args));
		}
	}
	return changes;
}

const RemedyKind order_lure_remedy = {"order_lure", EFFECT_NONE, propose};
