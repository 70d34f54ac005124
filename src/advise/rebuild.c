/*
 * Makes a demand of a recorded scan, against the catalog as it is now.
 *
 * Each qual is rebuilt as an expression and classified anew.  So evidence that
 * is old, or imported and untrusted, reaches DDL only as the server prints it,
 * and only if it is still true.
 *
 * Deparsing is fixed.  With may_parse the caller has become the role that
 * ran the statement; without it, nothing here can run a user's code.
 */
#include "advise/rebuild.h"

#include <math.h>

#include "access/table.h"
#include "catalog/namespace.h"
#include "catalog/pg_am.h"
#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"
#include "utils/varlena.h"

#include "advise/other_kinds.h"
#include "describe/keys.h"
#include "describe/obstacles.h"
#include "describe/opclasses.h"
#include "describe/quals.h"
#include "guard/trust.h"
#include "profile/matches.h"
#include "profile/runs.h"
#include "search/selectivity.h"

/* A stored value has a header of up to this many bytes besides its text. */
#define VALUE_HEADER 4

typedef struct Rebuilder
{
	TableProfile *table;
	Relation leaf;
	Subject subject;
	bool may_parse;
} Rebuilder;

/* The expression is the key's, rebuilt.  It is needed only if the key names no collation. */
Oid
key_collation(const Key *key, Expr *expression)
{
	if (key->collation == NULL)
		return exprCollation((Node *) expression);
	return get_collation_oid(textToQualifiedNameList(cstring_to_text(key->collation)), false);
}

/* The qual's values as one constant; NULL if they are not known or may not be read. */
static Const *
constant_of(const Rebuilder *rebuilder, const Qual *qual, bool is_list)
{
	if (qual->type == NULL || qual->values.count == 0)
		return NULL;

	Oid type = DatumGetObjectId(DirectFunctionCall1(regtypein, CStringGetDatum(qual->type)));
	Datum *values = palloc(sizeof(Datum) * qual->values.count);
	Oid input;
	Oid parameter;
	int16 length;
	bool by_value;
	char alignment;

	/* Reading any other type can run the checks of a domain. */
	if (!rebuilder->may_parse && type >= FirstNormalObjectId && !type_is_enum(type))
		return NULL;
	if (is_list && !OidIsValid(get_array_type(type)))
		return NULL;
	trust_check_type(type);
	getTypeInputInfo(type, &input, &parameter);
	get_typlenbyvalalign(type, &length, &by_value, &alignment);
	for (int i = 0; i < qual->values.count; i++)
		values[i] = OidInputFunctionCall(input, (char *) qual->values.items[i], parameter, -1);
	if (!is_list)
		return makeConst(type, -1, InvalidOid, length, values[0], false, by_value);
	return makeConst(get_array_type(type), -1, InvalidOid, -1,
					 PointerGetDatum(construct_array(values, qual->values.count, type, length,
													 by_value, alignment)),
					 false, false);
}

/* An operator that is given other types than its own reads memory that is not there. */
static void
check_operands(const Qual *qual, Oid op, Expr *key, const Const *value, bool is_list)
{
	Oid declared[2];

	op_input_types(op, &declared[0], &declared[1]);

	Oid actual[2] = {exprType((Node *) key), declared[1]};

	if (value != NULL)
		actual[1] = is_list ? get_element_type(value->consttype) : value->consttype;
	if (!OidIsValid(declared[0]) || get_op_rettype(op) != BOOLOID ||
		!IsBinaryCoercible(actual[0], declared[0]) || !IsBinaryCoercible(actual[1], declared[1]) ||
		(value != NULL &&
		 !check_generic_type_consistency((Oid[]){getBaseType(actual[0]), getBaseType(actual[1])},
										 declared, 2)))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("the type of \"%s\" has changed", qual->key.name));
}

static Expr *
rebuild_comparison(const Rebuilder *rebuilder, const Qual *qual, Expr *key)
{
	Oid op = DatumGetObjectId(DirectFunctionCall1(regoperatorin, CStringGetDatum(qual->op)));
	Oid collation = key_collation(&qual->key, key);
	bool is_list = qual->kind == QUAL_LIST || qual->list_length > 0;
	Const *constant = constant_of(rebuilder, qual, is_list);

	check_operands(qual, op, key, constant, is_list);

	/* Without its values, a list is estimated as one of them. */
	Expr *value = constant ? (Expr *) constant : unknown_value(exprType((Node *) key));

	if (!is_list || constant == NULL)
		return make_opclause(op, BOOLOID, false, key, value, InvalidOid, collation);

	ScalarArrayOpExpr *list = makeNode(ScalarArrayOpExpr);

	list->opno = op;
	list->useOr = qual->kind != QUAL_EXCEPT;
	list->inputcollid = collation;
	list->args = list_make2(key, value);
	return (Expr *) list;
}

static Expr *
rebuild_test(const Qual *qual, Expr *key)
{
	if (qual->kind == QUAL_NULL || qual->kind == QUAL_NOT_NULL)
	{
		NullTest *test = makeNode(NullTest);

		test->arg = key;
		test->nulltesttype = qual->kind == QUAL_NULL ? IS_NULL : IS_NOT_NULL;
		return (Expr *) test;
	}
	if (getBaseType(exprType((Node *) key)) != BOOLOID)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("\"%s\" is no longer a boolean", qual->key.name));
	for (BoolTestType type = IS_TRUE; type <= IS_NOT_FALSE; type++)
		if (text_compare(qual->op, boolean_tests[type]) == 0)
		{
			BooleanTest *test = makeNode(BooleanTest);

			test->arg = key;
			test->booltesttype = type;
			return (Expr *) test;
		}
	return qual->kind == QUAL_TRUE ? key : make_notclause(key);
}

/* An expression is analyzed on the largest partition, whose columns may have other numbers. */
static KeyProfile *
attach_key(const Rebuilder *rebuilder, Key *key, Expr *expression)
{
	if (key->is_expression && rebuilder->subject.relid != rebuilder->table->sample)
	{
		Relation largest = table_open(rebuilder->table->sample, AccessShareLock);

		expression = rebuild_key(largest, key);
		table_close(largest, NoLock);
	}
	return profile_attach_expression(rebuilder->table, key, expression);
}

/* The sample stands in where the statistics know nothing, or are out of date. */
static double
share_passing(const Rebuilder *rebuilder, const Qual *qual, List *conditions)
{
	if (!rebuilder->may_parse ||
		(!qual->key.is_expression && !statistics_are_stale(rebuilder->leaf)))
		return leaf_selectivity(rebuilder->leaf, conditions);

	Matches matches = leaf_matches(leaf_profile(rebuilder->table->profiles, rebuilder->leaf),
								   rebuilder->leaf, conditions);

	/* Without its value, an equality keeps the rows of an average one. */
	if (matches.sample == NULL && qual->kind == QUAL_EQUAL)
		return 1 / qual->key.stats->distinct;
	if (!qual->key.is_expression)
	{
		double expected = leaf_selectivity(rebuilder->leaf, conditions);
		double found = matches.share * matches.other_share;

		rebuilder->table->misleads |= Max(expected / found, found / expected) > MISJUDGED;
	}
	return matches.share * matches.other_share;
}

/* Rebuilds the leading keys that a B-tree can be advised with.  Returns how many. */
static int
rebuild_sort_keys(const Rebuilder *rebuilder, const Key *old, int nold, Key **keys)
{
	const Key *end = old + nold;
	int count = 0;

	*keys = NULL;
	for (; old < end && old->name != NULL && (rebuilder->may_parse || !old->is_expression); old++)
	{
		Expr *expression = rebuild_key(rebuilder->leaf, old);
		Oid type = exprType((Node *) expression);

		if (expression_obstacle(&rebuilder->subject, (Node *) expression) != OBSTACLE_NONE)
			break;

		Key key = key_describe(&rebuilder->subject, expression, key_collation(old, expression));

		key_set_class(&key, type, BTREE_AM_OID,
					  old->opclass
						  ? get_opclass_oid(BTREE_AM_OID,
											textToQualifiedNameList(cstring_to_text(old->opclass)),
											false)
						  : InvalidOid);
		if (key.family == NULL)
			break;
		key.descending = old->descending;
		key.nulls_first = old->nulls_first;
		attach_key(rebuilder, &key, expression);
		APPEND(*keys, count) = key;
	}
	return count;
}

/* Returns the condition if the statistics can estimate it, else NULL. */
static Expr *
rebuild_qual(const Rebuilder *rebuilder, Qual *qual)
{
	Qual old = *qual;
	Circumstances how = {.assume_prefix = old.kind == QUAL_PREFIX && old.values.count == 0 &&
										  old.source != SOURCE_JOIN,
						 .all_methods = true};

	qual->selectivity = -1;
	if (old.key.name == NULL || (!qual_searchable(&old) && old.obstacle != OBSTACLE_TRIGRAMS))
		return NULL;
	if ((old.key.is_expression && !rebuilder->may_parse) || (old.op == NULL && !qual_is_test(&old)))
	{
		qual->obstacle = OBSTACLE_UNTRUSTED;
		return NULL;
	}

	Expr *key = rebuild_key(rebuilder->leaf, &old.key);
	Expr *condition =
		qual_is_test(&old) ? rebuild_test(&old, key) : rebuild_comparison(rebuilder, &old, key);
	bool has_value = !IsA(condition, OpExpr) || IsA(get_rightop(condition), Const);

	*qual = qual_describe(&rebuilder->subject, condition, &how);
	qual->source = old.source;
	qual->varied = old.varied;
	qual->indexed = old.indexed;
	qual->join = old.join;
	qual->or_clause = old.or_clause;
	qual->arm = old.arm;
	qual->list_length = old.list_length;
	if (old.kind == QUAL_LIST && qual->kind == QUAL_EQUAL)
		qual->kind = QUAL_LIST;

	/* Evidence of a row comparison has its first key's value, and that is no bound on the key. */
	if (old.kind == QUAL_RANGE && old.text != NULL && old.source == SOURCE_CONSTANT)
		qual->source = SOURCE_PARAMETER;

	/* What can only be a predicate is of no use in one arm of an OR. */
	if (qual->or_clause != 0 && qual_is_test(qual) && qual->families.count == 0)
		qual->obstacle = OBSTACLE_FORM;
	if (!qual_searchable(qual))
		return NULL;
	qual->nlater_keys =
		rebuild_sort_keys(rebuilder, old.later_keys, old.nlater_keys, &qual->later_keys);

	KeyProfile *known = attach_key(rebuilder, &qual->key, key);
	rebuilder->table->misleads |= !known->has_statistics && !known->is_expression;

	bool counts_values =
		qual->kind == QUAL_EQUAL || (qual->kind == QUAL_LIST && qual->list_length > 0);

	for (int k = 0; k < qual->nother_keys; k++)
		qual->other_keys[k].stats = qual->key.stats;

	/* The planner has only a guess for a comparison of two columns, so the counts must tell. */
	if (condition == key && qual->key.is_expression)
		return NULL;
	if (qual->kind == QUAL_EQUAL || qual->kind == QUAL_LIST)
		measure_runs(rebuilder->table, known);
	return known->has_statistics && qual->kind != QUAL_MATCH && (has_value || counts_values) &&
				   may_estimate(rebuilder->table, (Node *) condition)
			   ? condition
			   : NULL;
}

static bool
are_bounds_of_one_range(const Qual *a, const Qual *b)
{
	return a->kind == QUAL_RANGE && b->kind == QUAL_RANGE && key_same(&a->key, &b->key) &&
		   a->join == b->join && a->or_clause == b->or_clause && a->arm == b->arm;
}

static void
rebuild_quals(const Rebuilder *rebuilder, TableScan *scan)
{
	Qual *quals = palloc(sizeof(Qual) * scan->nquals);
	Expr *conditions[MAX_QUALS];

	for (int t = 0; t < scan->nquals; t++)
	{
		quals[t] = scan->quals[t];
		conditions[t] = rebuild_qual(rebuilder, &quals[t]);
	}
	scan->quals = quals;
	for (int t = 0; t < scan->nquals; t++)
	{
		if (conditions[t] == NULL)
			continue;

		List *together = list_make1(conditions[t]);

		for (int later = t + 1; later < scan->nquals; later++)
			if (conditions[later] != NULL && are_bounds_of_one_range(&quals[t], &quals[later]))
			{
				together = lappend(together, conditions[later]);
				conditions[later] = NULL;
				quals[later].selectivity = 1;
			}
		quals[t].selectivity = share_passing(rebuilder, &quals[t], together);
		if (quals[t].kind == QUAL_LIST && IsA(conditions[t], OpExpr))
			quals[t].selectivity *= quals[t].list_length;
	}
}

/* NULL if no index could have the key.  The value plays no part, so it is not read. */
static Qual *
rebuild_nearest(const Rebuilder *rebuilder, const Qual *old)
{
	if (old == NULL || old->key.name == NULL || old->op == NULL ||
		(old->obstacle != OBSTACLE_NONE && old->obstacle != OBSTACLE_OPERATOR) ||
		(old->key.is_expression && !rebuilder->may_parse))
		return NULL;

	Oid op = DatumGetObjectId(DirectFunctionCall1(regoperatorin, CStringGetDatum(old->op)));
	Expr *key = rebuild_key(rebuilder->leaf, &old->key);
	Oid type = exprType((Node *) key);
	Qual *nearest = palloc(sizeof(Qual));

	*nearest = qual_describe(&rebuilder->subject,
							 make_opclause(op, get_op_rettype(op), false, key, unknown_value(type),
										   InvalidOid, key_collation(&old->key, key)),
							 &(Circumstances){0});
	if (nearest->key.name == NULL || get_op_rettype(op) == BOOLOID)
		return NULL;
	nearest->source = old->source;
	nearest->varied = old->varied;
	profile_attach_key(rebuilder->table, &nearest->key, type);
	if (nearest->obstacle == OBSTACLE_OPERATOR)
		use_approximate_class(nearest, type, op);
	return nearest;
}

/* The column, with its statistics, and with a class if a B-tree can have it as a key. */
static Key
column_key(const Rebuilder *rebuilder, Form_pg_attribute column)
{
	Key key = {.name = pstrdup(NameStr(column->attname))};
	Oid type = column->atttypid;

	if (OidIsValid(lookup_type_cache(type, TYPECACHE_CMP_PROC)->cmp_proc))
		key_set_class(&key, type, BTREE_AM_OID, InvalidOid);
	profile_attach_key(rebuilder->table, &key, InvalidOid);
	return key;
}

static bool
scan_reads(const TableScan *scan, const char *column)
{
	for (int t = 0; t < scan->nquals; t++)
		if (qual_reads(&scan->quals[t], column))
			return true;
	return strings_have(&scan->columns, column);
}

/*
 * Finds the columns that an index-only scan would need.  A count of all rows needs
 * none, but an index must have one: it gets the narrow column with fewest values.
 */
static void
rebuild_columns(const Rebuilder *rebuilder, Demand *demand)
{
	TableScan *scan = &demand->scan;
	TupleDesc columns = RelationGetDescr(rebuilder->leaf);
	bool counts_rows = scan->nquals == 0 && scan->columns.count == 0;

	for (int c = 0; c < scan->columns.count; c++)
		scan->needs_table |= column_number(rebuilder->subject.relid, scan->columns.items[c]) <= 0;
	for (int c = 0; c < columns->natts && !scan->needs_table; c++)
	{
		Form_pg_attribute column = TupleDescAttr(columns, c);

		if (column->attisdropped ||
			!(counts_rows ? column->attbyval : scan_reads(scan, NameStr(column->attname))))
			continue;

		Key key = column_key(rebuilder, column);

		if (!counts_rows || demand->ncolumn_keys == 0)
			APPEND(demand->column_keys, demand->ncolumn_keys) = key;
		else if (key.stats->deduplicates &&
				 key.stats->distinct < demand->column_keys->stats->distinct)
			*demand->column_keys = key;
	}
}

/* Without statistics, the rows that an equality kept tell how many values its key has. */
static void
learn_from_measurement(const Rebuilder *rebuilder, const Demand *demand)
{
	for (int t = 0; t < demand->scan.nquals; t++)
	{
		const Qual *qual = &demand->scan.quals[t];
		KeyProfile *known =
			qual_searchable(qual) ? profile_find_key(rebuilder->table, &qual->key) : NULL;

		if (known == NULL || known->has_statistics || qual->kind != QUAL_EQUAL)
			continue;
		known->stats.distinct = Min(known->stats.distinct, 1 / qual->selectivity);
		known->stats.top_share = 1 / known->stats.distinct;
		if (known->stats.alignment == 1 && known->stats.width >= VALUE_HEADER &&
			qual->values.count == 1)
			known->stats.width =
				Min(known->stats.width, (double) strlen(qual->values.items[0]) + VALUE_HEADER);
	}
}

/*
 * A scan of a partitioned table has a loop for each partition that it read.  No
 * index changes how a small or empty one is read, and averaging them in would
 * make the large ones look small too.  So their loops are taken out, and their
 * pages count as the rest of the statement.
 *
 * The evidence has only totals.  Of L loops that read P pages, n were on large
 * partitions if P = n * large + (L - n) * small.
 */
static void
leave_out_small_partitions(const TableProfile *table, Demand *demand)
{
	ScanCounts *counts = &demand->scan.counts;

	if (table->tenants != NIL || table->small.count == 0 || table->large.count == 0 ||
		demand->pages <= SMALL_TABLE_PAGES || counts->loops <= counts->calls)
		return;

	double loops = (double) counts->loops;
	double small = table->small.pages / table->small.count;
	double large = Min(table->large.pages / table->large.count, demand->pages);
	double kept = clamp(rint(((double) counts->pages - loops * small) / (large - small)),
						Max((double) counts->calls, 1), loops);

	demand->other_pages = Min((loops - kept) * small, (double) counts->pages);
	counts->pages -= (int64) demand->other_pages;
	counts->finished = (int64) rint((double) counts->finished * kept / loops);
	counts->loops = (int64) kept;
}

/* Raises an error if the scan no longer fits the table. */
Demand
rebuild_demand(TableProfile *table, Oid leaf, const TableScan *scan, bool may_parse)
{
	Relation relation = table_open(leaf, AccessShareLock);
	Rebuilder rebuilder = {table, relation, subject_of(relation), may_parse};
	LeafSize size = leaf_size(relation);
	Demand demand = {
		.scan = *scan, .rows = size.rows, .pages = Max(size.pages, 1), .visible = size.visible};
	const ScanCounts *counts = &demand.scan.counts;

	if (scan->type == SCAN_SEQUENTIAL)
		leave_out_small_partitions(table, &demand);

	/* A whole scan has measured the table; partitions of many sizes average out. */
	if (scan->type == SCAN_SEQUENTIAL && counts->loops > 0 && counts->finished == counts->loops)
	{
		demand.rows = Max((double) counts->rows_read / (double) counts->loops, 1);
		demand.pages = Max((double) counts->pages / (double) counts->loops, 1);
	}
	rebuild_quals(&rebuilder, &demand.scan);
	demand.scan.norder =
		rebuild_sort_keys(&rebuilder, scan->order, scan->norder, &demand.scan.order);
	demand.scan.nearest = rebuild_nearest(&rebuilder, scan->nearest);
	rebuild_columns(&rebuilder, &demand);
	demand_calibrate(&demand);
	learn_from_measurement(&rebuilder, &demand);
	table_close(relation, NoLock);
	return demand;
}
