/*
 * Tries keys on the rows of their table.
 *
 * A few values can make CREATE INDEX fail: those too wide for a B-tree entry,
 * and those that an expression rejects.  The statistics miss them, so the table is
 * read, but only once a key that could have such is about to be advised.  That
 * one pass serves all the keys that the table's scans have, and reads only a
 * sample of a large table.
 *
 * Keys are evaluated as the table's owner, who would build the index; they have
 * only code that the owner trusts.
 */
#include "profile/inspect.h"

#include "access/detoast.h"
#include "access/table.h"
#include "access/toast_compression.h"
#include "access/toast_internals.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "storage/bufmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "describe/keys.h"
#include "describe/search_path.h"
#include "families/citus.h"
#include "guard/guard.h"
#include "profile/imported.h"
#include "profile/pages.h"
#include "profile/stored.h"

/* 32 MB, in runs spread from the first page to the last.  More would make advice a load itself. */
#define RUNS 64
#define RUN_PAGES 64
#define MOST_PAGES_READ ((int64) RUNS * RUN_PAGES)

/* This counts the TOAST pages that expressions fetch as well. */
#define MOST_PAGES_TOUCHED (2 * MOST_PAGES_READ)

/* A user's function may be slow.  It is only shown to work without the caller's search_path. */
#define FUNCTION_ROWS 100

typedef struct KeyTrial
{
	const Key *key;
	KeyProfile *known;
	bool measure;    /* its values could be wide */
	bool every_row;  /* or it could raise an error on one */
	int sample_rows; /* otherwise, it is still to be tried on so many */
	ExprState *state;
} KeyTrial;

typedef struct Inspection
{
	TableProfile *table;
	bool readable; /* by the caller */
	List *tests;
	KeyTrial *current; /* the one to blame for an error */
	int64 pages;       /* of all leaves */
	int64 position;    /* among those; after an error, the pass goes on from here */
	int64 last_touch;  /* the value of pages_touched() at which it ends */
	bool skipped;      /* some rows were not read */
} Inspection;

/* A wide value is moved out to the TOAST table, unless a storage setting forbids that. */
static bool
can_hold_wide_values(Relation leaf, const Key *key)
{
	TupleDesc columns = RelationGetDescr(leaf);
	bool has_toast = has_toasted_values(leaf);

	for (int c = 0; c < columns->natts; c++)
	{
		Form_pg_attribute column = TupleDescAttr(columns, c);
		int32 longest = type_maximum_size(column->atttypid, column->atttypmod);

		if (column->attlen == -1 && key_reads(key, NameStr(column->attname)) &&
			column->atttypid != NUMERICOID && (longest < 0 || longest > WIDEST_ENTRY / 2) &&
			(has_toast || RelationGetToastTupleTarget(leaf, 0) > WIDEST_ENTRY ||
			 column->attstorage == TYPSTORAGE_PLAIN ||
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

/* A cast can reject a value, and arithmetic can overflow or divide by zero. */
static bool
can_raise(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	return IsA(node, CoerceViaIO) || is_sql_json(node) ||
		   (IsA(node, OpExpr) && TypeCategory(exprType(node)) == TYPCATEGORY_NUMERIC) ||
		   (IsA(node, FuncExpr) && ((FuncExpr *) node)->funcformat == COERCE_EXPLICIT_CAST) ||
		   expression_tree_walker(node, can_raise, unused);
}

static bool
is_users(Oid function, void *unused)
{
	return function >= FirstNormalObjectId;
}

static bool
has_users_function(Node *node, void *unused)
{
	return node != NULL && (check_functions_in_node(node, is_users, unused) ||
							expression_tree_walker(node, has_users_function, unused));
}

/* An expression that only GIN or GiST would search, such as a tsvector, may have any width. */
static bool
may_be_in_btree(const Table *table, const Key *key)
{
	for (const Demand *demand = table->demands; demand < table->demands + table->ndemands; demand++)
	{
		const TableScan *scan = &demand->scan;

		for (int t = 0; t < scan->nquals; t++)
			if (scan->quals[t].key.stats == key->stats && scan->quals[t].kind != QUAL_MATCH)
				return true;
		for (int k = 0; k < scan->norder; k++)
			if (scan->order[k].stats == key->stats)
				return true;
	}
	return !key->is_expression;
}

static void
become_builder(const TableProfile *table)
{
	guard_become_owner(table->owner);
}

/*
 * Settles what the catalog can tell of the current key.  How an expression fares
 * tells something of each row, so it is tried only for a caller who could read
 * them all.
 */
static void
plan_test(void *argument)
{
	const Inspection *inspection = argument;
	KeyTrial *test = inspection->current;

	become_builder(inspection->table);

	Relation sample = table_open(inspection->table->sample, AccessShareLock);
	Node *expression = (Node *) rebuild_key(sample, test->key);
	bool width_matters = get_typlen(exprType(expression)) == -1 &&
						 may_be_in_btree(&inspection->table->search, test->key);

	table_close(sample, NoLock);
	test->known->failure = search_path_reliance(expression);
	foreach_oid (leafid, width_matters ? inspection->table->leaves : NIL)
	{
		Relation leaf = table_open(leafid, AccessShareLock);

		test->measure = test->measure || can_hold_wide_values(leaf, test->key);
		table_close(leaf, AccessShareLock);
	}
	test->every_row = test->measure || can_raise(expression, NULL);
	if (test->key->is_expression && !inspection->readable)
	{
		test->known->stats.unchecked = test->every_row;
		test->every_row = false;
	}
	else if (has_users_function(expression, NULL))
		test->sample_rows = FUNCTION_ROWS;
}

static bool
needs_rows(const KeyTrial *test)
{
	return test->known->failure == NULL && (test->every_row || test->sample_rows > 0);
}

static bool
wants_rows(const Inspection *inspection)
{
	foreach_ptr (const KeyTrial, test, inspection->tests)
		if (needs_rows(test))
			return true;
	return false;
}

static bool
goes_on(Inspection *inspection)
{
	if (pages_touched() <= inspection->last_touch)
		return wants_rows(inspection);
	inspection->skipped = true;
	return false;
}

static void
test_row(Inspection *inspection, Relation leaf, EState *state)
{
	ExprContext *context = GetPerTupleExprContext(state);

	foreach_ptr (KeyTrial, test, inspection->tests)
	{
		bool isnull;

		inspection->current = test;
		if (!needs_rows(test))
			continue;
		if (test->state == NULL)
			test->state = ExecPrepareExpr(rebuild_key(leaf, test->key), state);

		MemoryContext callers = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
		Datum value = ExecEvalExpr(test->state, context, &isnull);

		if (test->measure && !isnull)
			test->known->widest = Max(test->known->widest, stored_width(value));
		test->sample_rows -= test->sample_rows > 0;
		MemoryContextSwitchTo(callers);
	}
	inspection->current = NULL;
	ResetExprContext(context);
}

/* The leaf's pages are numbered from "base" among those of all leaves. */
static void
read_leaf(Inspection *inspection, Relation leaf, int64 base, int64 end)
{
	EState *state = CreateExecutorState();
	TupleTableSlot *row = table_slot_create(leaf, NULL);
	int64 span = Max(inspection->pages, MOST_PAGES_READ) - RUN_PAGES;

	GetPerTupleExprContext(state)->ecxt_scantuple = row;
	foreach_ptr (KeyTrial, trial, inspection->tests)
		trial->state = NULL;
	for (int run = 0; run < RUNS && goes_on(inspection); run++)
	{
		int64 start = span * run / (RUNS - 1);
		int64 from = Max(Max(start, base), inspection->position);
		int64 to = Min(start + RUN_PAGES, end);

		if (from >= to)
			continue;

		TableScanDesc scan =
			start_page_scan(NULL, leaf, INSPECTION_SNAPSHOT, (BlockNumber) (from - base),
							(BlockNumber) (to - 1 - base));

		while (goes_on(inspection) &&
			   table_scan_getnextslot_tidrange(scan, ForwardScanDirection, row))
		{
			CHECK_FOR_INTERRUPTS();
			inspection->position = base + ItemPointerGetBlockNumber(&row->tts_tid);
			test_row(inspection, leaf, state);
		}
		ExecClearTuple(row);
		table_endscan(scan);
	}
	ExecDropSingleTupleTableSlot(row);
	FreeExecutorState(state);
}

static void
read_table(void *argument)
{
	Inspection *inspection = argument;
	int64 base = 0;

	become_builder(inspection->table);
	inspection->pages = 0;
	foreach_oid (leafid, inspection->table->leaves)
		inspection->pages += stored_bytes(leafid) / BLCKSZ;
	inspection->skipped |= inspection->pages > MOST_PAGES_READ;
	foreach_oid (each, inspection->table->leaves)
	{
		Relation leaf = table_open(each, AccessShareLock);
		int64 end = base + RelationGetNumberOfBlocks(leaf);

		if (leaf->rd_tableam->scan_set_tidrange != NULL)
			read_leaf(inspection, leaf, base, end);
		else
			inspection->skipped = true;
		base = end;
		table_close(leaf, AccessShareLock);
	}
}

/* Is the error the current key's, rather than the moment's? */
static bool
blame_key(const Inspection *inspection, const ErrorData *error)
{
	if (inspection->current == NULL || error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE ||
		ERRCODE_TO_CATEGORY(error->sqlerrcode) == ERRCODE_INSUFFICIENT_RESOURCES)
		return false;

	/* The statement found the name, so the path is what has changed. */
	bool lost_name = error->context != NULL && (error->sqlerrcode == ERRCODE_UNDEFINED_FUNCTION ||
												error->sqlerrcode == ERRCODE_UNDEFINED_OBJECT ||
												error->sqlerrcode == ERRCODE_UNDEFINED_TABLE);

	inspection->current->known->failure =
		lost_name ? psprintf("%s under the empty search_path of autovacuum and restores; give the "
							 "function its own with ALTER FUNCTION ... SET search_path",
							 error->message)
				  : error->message;
	return true;
}

static void
add_test(Inspection *inspection, const Key *key)
{
	KeyProfile *known = profile_find_key(inspection->table, key);

	if (known->inspected || (!key->is_expression && known->stats.alignment > 1))
		return;
	known->inspected = true;
	inspection->current = palloc(sizeof(KeyTrial));
	*inspection->current = (KeyTrial){key, known};

	const ErrorData *error = guard_try_and_undo(plan_test, inspection);

	if (error == NULL)
		inspection->tests = lappend(inspection->tests, inspection->current);
	else if (!blame_key(inspection, error))
		known->stats.unchecked = true;
	inspection->current = NULL;
}

/* If so, and its TOAST table holds anything, then some value of that column is wide. */
static bool
is_only_wide_column(const TableProfile *table, const Key *key)
{
	Relation leaf = table_open(table->sample, AccessShareLock);
	bool only = !key->is_expression && imported_profile(table->sample)->toast_pages > 0;

	for (int c = 0; c < RelationGetNumberOfAttributes(leaf); c++)
	{
		Key other = {.name = NameStr(TupleDescAttr(RelationGetDescr(leaf), c)->attname)};

		only &= key_reads(key, other.name) || !can_hold_wide_values(leaf, &other);
	}
	table_close(leaf, AccessShareLock);
	return only;
}

/* Adds what the source found in one table. */
static void
take_imported_result(const Inspection *inspection, Oid relid, const KeyTrial *test)
{
	KeyProfile *known = test->known;
	const MeasuredKey *imported = imported_key(relid, known->name, known->is_expression);

	if (imported != NULL && imported->inspected)
	{
		known->widest = Max(known->widest, imported->widest);
		known->stats.unchecked |= imported->unchecked;
		if (imported->failure != NULL)
			known->failure =
				inspection->readable ? pstrdup(imported->failure) : FAILURE_WITHOUT_VALUE;
	}
	else if (test->measure && is_only_wide_column(inspection->table, test->key))
		known->widest = WIDEST_ENTRY + 1;
	else
		known->stats.unchecked |= test->every_row;
}

/* An export inspects a family of tenants as one table, but Citus's workers know only shards. */
static void
take_imported_results(void *argument)
{
	const Inspection *inspection = argument;
	const TableProfile *table = inspection->table;

	guard_limit_lock_waits();
	foreach_ptr (const KeyTrial, test, inspection->tests)
	{
		take_imported_result(inspection, table->relid, test);
		foreach_ptr (const Tenant, tenant, table->tenants)
			if (tenant->relid != table->relid && is_distributed(tenant->relid))
				take_imported_result(inspection, tenant->relid, test);
	}
}

/* Every candidate is made of these keys. */
static void
add_tests_of(Inspection *inspection, const Demand *demand)
{
	for (int t = 0; t < demand->scan.nquals; t++)
		if (qual_searchable(&demand->scan.quals[t]))
			add_test(inspection, &demand->scan.quals[t].key);
	for (int k = 0; k < demand->scan.norder; k++)
		add_test(inspection, &demand->scan.order[k]);
	for (int k = 0; k < demand->ncolumn_keys; k++)
		add_test(inspection, &demand->column_keys[k]);
}

/* Afterwards each Key's profile has its failure, its widest value or "unchecked". */
void
inspect_keys(TableProfile *table, const List *keys)
{
	Inspection inspection = {.table = table, .readable = table_is_readable(table)};
	const ErrorData *error;

	foreach_ptr (const Key, key, keys)
		add_test(&inspection, key);
	if (!wants_rows(&inspection))
		return;

	/* A small copy's own rows prove nothing. */
	if (imported_profile(table->sample) != NULL)
	{
		if (guard_try_and_undo(take_imported_results, &inspection) != NULL)
			foreach_ptr (KeyTrial, trial, inspection.tests)
				trial->known->stats.unchecked = true;
		return;
	}
	for (int d = 0; d < table->search.ndemands; d++)
		add_tests_of(&inspection, &table->search.demands[d]);
	inspection.last_touch = pages_touched() + MOST_PAGES_TOUCHED;
	while ((error = guard_try_and_undo(read_table, &inspection)) != NULL &&
		   blame_key(&inspection, error))
		inspection.current = NULL;
	foreach_ptr (KeyTrial, each, inspection.tests)
		if (each->every_row)
			each->known->stats.unchecked = inspection.skipped || error != NULL;
}
