/*
 * A few values can make CREATE INDEX fail: those too wide for a B-tree entry,
 * and those that a cast rejects.  The statistics miss them, so the table is
 * read, but only for a key that is about to be advised and could have such.
 */
#include "advise/unbuildable.h"

#include "access/detoast.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/toast_compression.h"
#include "access/toast_internals.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "storage/bufmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "advise/rebuild.h"
#include "catalog/guard.h"

/* An entry holds 2,704 bytes; this leaves some for its header and its narrow keys. */
#define WIDEST_ENTRY 2500

/* A gigabyte: more would make asking for advice a load of its own. */
#define MOST_PAGES_READ 131072

typedef struct Inspection
{
	TableFacts *table;
	const Key *key;
	double pages_left;
	bool btree;
	double widest;
} Inspection;

/* A wide value is moved out to the TOAST table, unless its column's storage forbids that. */
static bool
can_hold_wide_values(Relation leaf, const Key *key)
{
	TupleDesc columns = RelationGetDescr(leaf);
	bool has_toast = false;

	if (OidIsValid(leaf->rd_rel->reltoastrelid))
	{
		Relation toast = table_open(leaf->rd_rel->reltoastrelid, AccessShareLock);

		has_toast = RelationGetNumberOfBlocks(toast) > 0;
		table_close(toast, AccessShareLock);
	}
	for (int c = 0; c < columns->natts; c++)
	{
		Form_pg_attribute column = TupleDescAttr(columns, c);
		int32 longest = type_maximum_size(column->atttypid, column->atttypmod);

		if (column->attlen == -1 && key_reads(key, NameStr(column->attname)) &&
			column->atttypid != NUMERICOID && (longest < 0 || longest > WIDEST_ENTRY / 2) &&
			(has_toast || column->attstorage == TYPSTORAGE_PLAIN ||
			 (column->attstorage == TYPSTORAGE_MAIN &&
			  get_typstorage(column->atttypid) != TYPSTORAGE_MAIN)))
			return true;
	}
	return false;
}

/* An index compresses a value as the table does. */
static double
stored_width(Datum value)
{
	Datum compressed = 0;

	if (!VARATT_IS_EXTENDED(DatumGetPointer(value)) && toast_datum_size(value) > WIDEST_ENTRY / 2)
		compressed = toast_compress_datum(value, InvalidCompressionMethod);
	return (double) toast_datum_size(compressed != 0 ? compressed : value);
}

static bool
has_cast(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	return IsA(node, CoerceViaIO) ||
		   (IsA(node, FuncExpr) && ((FuncExpr *) node)->funcformat == COERCE_EXPLICIT_CAST) ||
		   expression_tree_walker(node, has_cast, unused);
}

static void
inspect_leaf(Inspection *inspection, Relation leaf, Expr *expression, bool measure)
{
	EState *state = CreateExecutorState();
	ExprContext *context = GetPerTupleExprContext(state);
	ExprState *key = ExecPrepareExpr(expression, state);
	TableScanDesc scan = table_beginscan_strat(leaf, INSPECTION_SNAPSHOT, 0, NULL, true, false);
	TupleTableSlot *row = context->ecxt_scantuple = table_slot_create(leaf, NULL);

	while (inspection->widest <= WIDEST_ENTRY &&
		   table_scan_getnextslot(scan, ForwardScanDirection, row) &&
		   ItemPointerGetBlockNumber(&row->tts_tid) < inspection->pages_left)
	{
		MemoryContext callers = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
		bool isnull;
		Datum value = ExecEvalExpr(key, context, &isnull);

		if (measure && !isnull)
			inspection->widest = Max(inspection->widest, stored_width(value));
		MemoryContextSwitchTo(callers);
		ResetExprContext(context);
		CHECK_FOR_INTERRUPTS();
	}
	inspection->pages_left -= RelationGetNumberOfBlocks(leaf);
	ExecDropSingleTupleTableSlot(row);
	table_endscan(scan);
	FreeExecutorState(state);
}

/*
 * As the table's owner, who would build the index; the key has only code that
 * they trust.  How an expression fares tells something of each row, so it is
 * tried only for a caller who could read them all.
 */
static void
inspect_table(void *argument)
{
	Inspection *inspection = argument;
	bool allowed = !inspection->key->is_expression || table_is_readable(inspection->table);
	ListCell *cell;

	guard_become(inspection->table->owner);
	guard_limit_lock_waits();
	guard_pin_spelling();
	foreach (cell, inspection->table->leaves)
	{
		Relation leaf = table_open(lfirst_oid(cell), AccessShareLock);
		Expr *expression = rebuild_key(leaf, inspection->key);
		bool measure = get_typlen(exprType((Node *) expression)) == -1 && inspection->btree &&
					   can_hold_wide_values(leaf, inspection->key);
		bool could_fail = measure || has_cast((Node *) expression, NULL);

		if (could_fail && allowed)
			inspect_leaf(inspection, leaf, expression, measure);
		else if (could_fail)
			inspection->table->inspected_in_part = true;
		table_close(leaf, AccessShareLock);
	}
	inspection->table->inspected_in_part |= inspection->pages_left < 0;
}

static KnownKey *
inspected_key(TableFacts *table, const Key *key, bool btree)
{
	Inspection inspection = {table, key, MOST_PAGES_READ, btree, 0};
	KnownKey *known = facts_find(table, key);
	bool fixed_width = known->facts.alignment > 1;

	if (known->inspected || (!key->is_expression && (fixed_width || !btree)))
		return known;

	ErrorData *error = guard_try_and_undo(inspect_table, &inspection);

	known->inspected = btree;
	known->widest = inspection.widest;
	if (error != NULL && error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE)
		table->inspected_in_part = true;
	else if (error != NULL)
		known->failure = error->message;
	return known;
}

/* True if it has just marked one of the index's keys as unfit. */
bool
rule_out_unbuildable(TableFacts *table, const IndexDef *index)
{
	KnownKey *widest = NULL;
	double total = 0;

	for (int k = 0; k < index->nkeys + index->nincluded; k++)
	{
		KnownKey *known = inspected_key(
			table, k < index->nkeys ? &index->keys[k] : &index->included[k - index->nkeys],
			index_is_btree(index));

		if (known->failure != NULL)
			return known->facts.fails = true;
		total += known->widest;
		if (widest == NULL || known->widest >= widest->widest)
			widest = known;
	}
	if (widest == NULL || total <= WIDEST_ENTRY || !index_is_btree(index))
		return false;
	return widest->facts.too_wide = true;
}
