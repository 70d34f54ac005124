/*
 * Gives scans a shape, adds up those that share one (the partitions of a
 * table), and keeps those that wasted enough.
 *
 * A shape is a hash of the scan's table, index, conditions and order, without the
 * values that it compares with.  It is what lets a repeated statement update
 * its record without being described again.  It uses OIDs, and never leaves
 * this server.
 *
 * A constant inside an expression on the table's columns is hashed apart, as a
 * "name".  It may select a key, as in doc ->> 'kind' or score / 100, or be searched
 * for, as in strpos(note, 'words').  Only further executions can tell which.
 */
#include "observe/shape.h"

#include "access/sysattr.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/datum.h"

#include "config/settings.h"
#include "observe/tables.h"

/* Twice this is more than a qual keeps of a value, and a list of 10,000 is hashed in no time. */
#define HASHED_END_BYTES (2 * MAX_VALUE_BYTES)

/*
 * Wide rows are a waste if an index of the columns that were read would take this
 * share of their pages.  A column that is only tested is taken to be so wide.
 */
#define NARROW_SHARE 0.25
#define TESTED_COLUMN_BYTES 8

typedef struct Hashes
{
	uint64 shape;
	uint64 values;
	uint64 names;
	bool in_key; /* a constant here is part of an expression on the table's columns */
} Hashes;

static inline void
mix(uint64 *hash, uint64 value)
{
	*hash = hash_combine64(*hash, value) * UINT64CONST(0x9e3779b97f4a7c15);
}

/* Of a value that is not null.  Detoasts nothing, and reads only both ends of a long value. */
uint64
value_hash(Datum value, bool by_value, int length)
{
	if (by_value)
		return value + 1;

	const unsigned char *bytes = (unsigned char *) DatumGetPointer(value);
	bool has_header = length == -1 && !VARATT_IS_EXTERNAL(bytes);
	int size = (int) (has_header ? VARSIZE_ANY_EXHDR(bytes) : datumGetSize(value, false, length));

	if (has_header)
		bytes = (unsigned char *) VARDATA_ANY(bytes);
	if (size <= 2 * HASHED_END_BYTES)
		return hash_bytes_extended(bytes, size, 0);
	return hash_bytes_extended(bytes + size - HASHED_END_BYTES, HASHED_END_BYTES,
							   hash_bytes_extended(bytes, HASHED_END_BYTES, size));
}

static uint64
pair(Oid first, Oid second)
{
	return (uint64) first << 32 | second;
}

/* What tells a node from others of its type, apart from its arguments. */
static uint64
identity_of(const Node *node)
{
	switch (nodeTag(node))
	{
		case T_OpExpr:
			return pair(((OpExpr *) node)->opno, ((OpExpr *) node)->inputcollid);
		case T_ScalarArrayOpExpr: /* "IN (1)" is planned as "= 1", and is a list that varied */
			return pair(((ScalarArrayOpExpr *) node)->opno,
						((ScalarArrayOpExpr *) node)->inputcollid) ^
				   !((ScalarArrayOpExpr *) node)->useOr;
		case T_RowCompareExpr:
			return linitial_oid(((RowCompareExpr *) node)->opnos);
		case T_FuncExpr:
			return ((FuncExpr *) node)->funcid;
		case T_BoolExpr:
			return ((BoolExpr *) node)->boolop;
		case T_NullTest:
			return ((NullTest *) node)->nulltesttype;
		case T_BooleanTest:
			return ((BooleanTest *) node)->booltesttype;
		case T_MinMaxExpr:
			return ((MinMaxExpr *) node)->op;
		case T_FieldSelect:
			return (uint64) ((FieldSelect *) node)->fieldnum;
		case T_CoerceViaIO:
			return ((CoerceViaIO *) node)->resulttype;
		default:
			return 0;
	}
}

static bool hash_node(Node *node, Hashes *hashes);

static void
hash_comparison(const Node *node, Oid op, List *arguments, Hashes *hashes)
{
	Node *value = llast(arguments);

	mix(&hashes->shape, identity_of(node));
	if (IsA(value, Const) && operator_wildcards(op) != WILDCARDS_NONE)
		mix(&hashes->shape, pattern_has_prefix((Const *) value, operator_wildcards(op)));
	foreach_ptr (Node, side, arguments)
	{
		hashes->in_key = !IsA(side, Const) && contain_var_clause(side);
		hash_node(side, hashes);
	}
	hashes->in_key = false;
}

static bool
hash_node(Node *node, Hashes *hashes)
{
	if (node == NULL)
		return false;

	/* A constant and a parameter are alike: custom and generic plans have one shape. */
	if (IsA(node, Const))
	{
		const Const *given = (Const *) node;
		uint64 constant = given->constisnull
							  ? 0
							  : value_hash(given->constvalue, given->constbyval, given->constlen);

		mix(&hashes->values, constant);
		if (hashes->in_key)
			mix(&hashes->names, constant);
	}
	else if (IsA(node, Param))
		mix(&hashes->values, (uint64) ((Param *) node)->paramid);
	else if (IsA(node, Var))
		mix(&hashes->shape, (uint64) ((Var *) node)->varattno);
	else if (IsA(node, OpExpr) && !hashes->in_key)
		hash_comparison(node, ((OpExpr *) node)->opno, ((OpExpr *) node)->args, hashes);
	else if (IsA(node, ScalarArrayOpExpr) && !hashes->in_key)
		hash_comparison(node, ((ScalarArrayOpExpr *) node)->opno,
						((ScalarArrayOpExpr *) node)->args, hashes);
	else
	{
		bool was_in_key = hashes->in_key;

		mix(&hashes->shape, nodeTag(node));
		mix(&hashes->shape, identity_of(node));
		hashes->in_key |= IsA(node, NullTest);
		expression_tree_walker(node, hash_node, hashes);
		hashes->in_key = was_in_key;
	}
	return false;
}

/*
 * The point from which a distance is measured is a value, not a part of the key.
 * Without the catalog, a distance is known by making a float of other types.
 */
static bool
may_be_distance(const Expr *expression)
{
	const OpExpr *call = (OpExpr *) expression;

	return IsA(call, OpExpr) && list_length(call->args) == 2 &&
		   (call->opresulttype == FLOAT4OID || call->opresulttype == FLOAT8OID) &&
		   exprType(linitial(call->args)) != call->opresulttype &&
		   exprType(lsecond(call->args)) != call->opresulttype;
}

static void
give_shape(SeenScan *scan, const KnownTable *table)
{
	Hashes hashes = {.shape = table->fingerprint};

	mix(&hashes.shape, scan->type | scan->limited << 2 | scan->grouped << 3 | scan->norder << 4);
	mix(&hashes.shape, table_index_hash(table, scan->indexid));
	for (int c = 0; c < scan->nclauses; c++)
	{
		Clause *clause = &scan->clauses[c];

		hashes.values = 0;
		hash_node((Node *) clause->expression, &hashes);
		mix(&hashes.shape, clause->indexed | clause->after_join << 1 | clause->join << 2);
		clause->values = hashes.values;
	}
	for (SortItem *item = scan->order; item < scan->order + scan->norder; item++)
	{
		hashes.in_key = item > scan->order || !may_be_distance(item->expression);
		hash_node((Node *) item->expression, &hashes);
		mix(&hashes.shape, pair(item->op, item->collation));
		mix(&hashes.shape, pair(scan->aggregate, item->nulls_first | scan->backwards << 1));
	}
	scan->shape = hashes.shape;
	scan->names = hashes.names;
}

/* The scan that wasted more stands for both. */
static void
add_scan(SeenScan *sum, const SeenScan *scan)
{
	ScanCounts counts = sum->counts;

	scan_counts_add(&counts, &scan->counts);
	counts.calls = 1;
	if (scan->own_removed > sum->own_removed)
		*sum = *scan;
	sum->counts = counts;
}

/* Did it touch many of the table's pages, for columns that would fill a small part of them? */
static bool
reads_wide_rows(const SeenScan *scan)
{
	const ScanCounts *counts = &scan->counts;
	int64 descents = scan->type == SCAN_SEQUENTIAL ? 0 : DESCENT_PAGES * counts->loops;
	int64 pages = Min(counts->pages - descents, counts->rows_read); /* not those of its subplans */
	int entry = scan->width + TESTED_COLUMN_BYTES * scan->nclauses + INDEX_ENTRY_OVERHEAD;
	int first_column = bms_next_member(scan->columns, -1);

	/* No index holds a system column or a whole row. */
	if (scan->width < 0 ||
		(first_column >= 0 && first_column <= -FirstLowInvalidHeapAttributeNumber))
		return false;
	return pages >= Max(MANY_PAGES, descents) && ROWS_PER_WASTED_PAGE * pages >= setting_min_rows &&
		   (double) counts->rows_passed * entry <= NARROW_SHARE * (double) pages * BLCKSZ;
}

static bool
is_wasteful(const SeenScan *scan)
{
	if ((setting_min_rows == 0 && scan->filtered) || reads_wide_rows(scan))
		return true;
	if (rows_removed(scan) <= scan->counts.rows_kept)
		return false;

	double pages =
		(double) scan->counts.pages * (double) rows_removed(scan) / (double) scan->counts.rows_read;

	pages = Min(pages, (double) rows_removed(scan));
	return Max((double) rows_removed(scan), ROWS_PER_WASTED_PAGE * pages) >= setting_min_rows;
}

static int
by_shape(const void *a, const void *b)
{
	ORDER_BY(COMPARE(((const SeenScan *) a)->shape, ((const SeenScan *) b)->shape));
	return COMPARE(((const SeenScan *) a)->names, ((const SeenScan *) b)->names);
}

static int
by_waste(const void *a, const void *b)
{
	ORDER_BY(COMPARE(rows_removed(b), rows_removed(a)));
	return by_shape(a, b);
}

/*
 * Leaves the wasteful scans, which may be none, in the order of their shapes; or
 * all the scans of a statement at risk.
 * Returns false, having changed nothing that matters, if it needs the catalog
 * and may not read it.
 */
bool
execution_group(Execution *execution, bool may_read_catalog)
{
	SeenScan *scans = execution->scans;
	int groups = 0;
	int kept = 0;

	for (int s = 0; s < execution->nscans; s++)
	{
		const KnownTable *table = table_known(scans[s].relid, may_read_catalog);

		if (table == NULL && !may_read_catalog)
			return false;
		scans[s].shape = 0;
		if (table != NULL)
			give_shape(&scans[s], table);
	}
	if (execution->nscans > 1)
		qsort(scans, execution->nscans, sizeof(SeenScan), by_shape);
	for (int s = 0; s < execution->nscans; s++)
		if (groups > 0 && by_shape(&scans[groups - 1], &scans[s]) == 0)
			add_scan(&scans[groups - 1], &scans[s]);
		else
			scans[groups++] = scans[s];
	for (int s = 0; s < groups; s++)
		if (scans[s].shape != 0 && is_wasteful(&scans[s]))
			scans[kept++] = scans[s];
	execution->at_risk = kept == 0 && execution->attractable;
	for (int s = 0; s < groups && execution->at_risk; s++)
		if (scans[s].shape != 0)
			scans[kept++] = scans[s];
	if (kept > MAX_SCANS)
	{
		qsort(scans, kept, sizeof(SeenScan), by_waste);
		kept = MAX_SCANS;
		qsort(scans, kept, sizeof(SeenScan), by_shape);
	}
	execution->nscans = kept;
	return true;
}
