/*
 * A few wide values make CREATE INDEX fail, and the statistics miss them.  So
 * the table is read, but only for a key that is about to be advised, and only
 * where a value can be that wide.
 */
#include "advise/widths.h"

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

/* An entry holds 2,704 bytes; this leaves some for its other keys. */
#define WIDEST_VALUE 2500

/* A gigabyte: more would make asking for advice a load of its own. */
#define MOST_PAGES_READ 131072

typedef struct WidthProbe
{
	TableFacts *table;
	const Key *key;
	double pages_left;
	bool too_wide;
} WidthProbe;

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
			column->atttypid != NUMERICOID && (longest < 0 || longest > WIDEST_VALUE) &&
			(has_toast || column->attstorage == TYPSTORAGE_PLAIN ||
			 (column->attstorage == TYPSTORAGE_MAIN &&
			  get_typstorage(column->atttypid) != TYPSTORAGE_MAIN)))
			return true;
	}
	return false;
}

/* An index compresses a value as the table does. */
static bool
is_too_wide(Datum value)
{
	if (toast_datum_size(value) <= WIDEST_VALUE)
		return false;
	if (VARATT_IS_EXTENDED(DatumGetPointer(value)))
		return true;

	Datum compressed = toast_compress_datum(value, InvalidCompressionMethod);

	return DatumGetPointer(compressed) == NULL ||
		   VARSIZE(DatumGetPointer(compressed)) > WIDEST_VALUE;
}

static void
probe_leaf(WidthProbe *probe, Relation leaf, Expr *expression)
{
	EState *state = CreateExecutorState();
	ExprContext *context = GetPerTupleExprContext(state);
	ExprState *key = ExecPrepareExpr(expression, state);
	TableScanDesc scan = table_beginscan_strat(leaf, GetActiveSnapshot(), 0, NULL, true, false);
	TupleTableSlot *row = context->ecxt_scantuple = table_slot_create(leaf, NULL);

	while (!probe->too_wide && table_scan_getnextslot(scan, ForwardScanDirection, row) &&
		   ItemPointerGetBlockNumber(&row->tts_tid) < probe->pages_left)
	{
		bool isnull;
		Datum value = ExecEvalExprSwitchContext(key, context, &isnull);

		probe->too_wide = !isnull && is_too_wide(value);
		ResetExprContext(context);
		CHECK_FOR_INTERRUPTS();
	}
	probe->pages_left -= RelationGetNumberOfBlocks(leaf);
	ExecDropSingleTupleTableSlot(row);
	table_endscan(scan);
	FreeExecutorState(state);
}

/* As the table's owner, who would build the index; the key has only code that they trust. */
static void
probe_table(void *argument)
{
	WidthProbe *probe = argument;
	ListCell *cell;

	guard_become(probe->table->owner);
	guard_limit_lock_waits();
	guard_pin_spelling();
	foreach (cell, probe->table->leaves)
	{
		Relation leaf = table_open(lfirst_oid(cell), AccessShareLock);

		if (!probe->too_wide && can_hold_wide_values(leaf, probe->key))
		{
			Expr *expression = rebuild_key(leaf, probe->key);

			if (get_typlen(exprType((Node *) expression)) == -1)
				probe_leaf(probe, leaf, expression);
		}
		table_close(leaf, AccessShareLock);
	}
	probe->table->probed_in_part |= probe->pages_left < 0;
}

/* True if it has just marked one of the index's keys as too wide. */
bool
widths_rule_out(TableFacts *table, const IndexDef *index)
{
	for (int k = 0; k < index->nkeys + index->nincluded && index_is_btree(index); k++)
	{
		WidthProbe probe = {table,
							k < index->nkeys ? &index->keys[k] : &index->included[k - index->nkeys],
							MOST_PAGES_READ, false};
		KnownKey *known = facts_find(table, probe.key);

		if (known->probed || known->facts.alignment > 1) /* of a fixed width */
			continue;
		known->probed = true;

		/* An expression that fails on some row would fail the build too. */
		known->facts.too_wide = guard_try_and_undo(probe_table, &probe) != NULL || probe.too_wide;
		if (known->facts.too_wide)
			return true;
	}
	return false;
}
