/* Turns an execution's OIDs and expressions into a statement's scans.  Reads the catalog. */
#include "observe/describe.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/sysattr.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_am.h"
#include "catalog/pg_amop.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/catcache.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "describe/indexes.h"
#include "describe/obstacles.h"
#include "describe/opclasses.h"
#include "describe/policies.h"
#include "guard/code.h"
#include "guard/gucs.h"
#include "lookups.h"
#include "observe/example.h"
#include "observe/execution.h"
#include "observe/identity.h"
#include "observe/tables.h"
#include "search/methods/method.h"
#include "sqltext/statement_text.h"

/* Of a text that is kept only to be read. */
#define MAX_LABEL_BYTES 4096
#define MAX_CALLER_BYTES 256

typedef struct Description
{
	TableScan *scan;
	Subject subject;
	Circumstances how;
	Policy policy;
	int ors;
} Description;

/* The qual as text alone, so that nothing takes it for one that an index could apply. */
static Qual
unsearchable(const Description *description, Expr *condition, const Qual *qual)
{
	bool printable =
		qual->source == SOURCE_CONSTANT && (qual_is_test(qual) || qual->values.count > 0);

	return (Qual){.key.columns = expression_columns(&description->subject, (Node *) condition),
				  .obstacle = OBSTACLE_FORM,
				  .text = printable ? expression_sql(&description->subject, (Node *) condition)
									: qual->text};
}

static void
add_qual(Description *description, Expr *condition, const Clause *clause, int or_clause, int arm)
{
	TableScan *scan = description->scan;
	Qual qual = qual_describe(&description->subject, condition, &description->how);

	if (description->policy.restricts && qual_searchable(&qual) && !clause->indexed &&
		contain_leaked_vars((Node *) condition) && !policy_has(&description->policy, &qual))
		qual.obstacle = OBSTACLE_ROW_SECURITY;
	if (clause->after_join)
		qual = unsearchable(description, condition, &qual);
	qual.indexed = clause->indexed;
	qual.join = clause->join;
	qual.or_clause = or_clause;
	qual.arm = arm;
	qual.varied = clause->varied && !qual_is_test(&qual);
	APPEND(scan->quals, scan->nquals) = qual;
}

/* Leaves a qual for each clause that may follow. */
static bool
fits_as_arms(const Description *description, const Clause *clause)
{
	int quals = description->scan->nquals;

	if (!is_orclause(clause->expression) || clause->join != 0 ||
		list_length(((BoolExpr *) clause->expression)->args) > MAX_ARMS)
		return false;
	foreach_ptr (Expr, expr, ((BoolExpr *) clause->expression)->args)
		quals += list_length(make_ands_implicit(expr));
	return quals <= MAX_QUALS - MAX_CLAUSES;
}

static void
add_clause_quals(Description *description, const Clause *clause)
{
	Expr *condition = clause->expression;

	if (IsA(condition, OpExpr) && !OidIsValid(((OpExpr *) condition)->opno))
	{
		OpExpr *equality = (OpExpr *) (condition = copyObject(condition));

		equality->opno =
			lookup_type_cache(exprType(linitial(equality->args)), TYPECACHE_EQ_OPR)->eq_opr;
		if (!OidIsValid(equality->opno))
			return;
	}
	if (!fits_as_arms(description, clause))
	{
		add_qual(description, condition, clause, 0, 0);
		return;
	}
	description->ors++;
	foreach_ptr (Expr, expr, ((BoolExpr *) condition)->args)
		foreach_ptr (Expr, part, make_ands_implicit(expr))
			add_qual(description, part, clause, description->ors, foreach_current_index(expr));
}

static bool
is_fixed_by_qual(const TableScan *scan, const Key *key)
{
	for (int t = 0; t < scan->nquals; t++)
		if (scan->quals[t].or_clause == 0 && scan->quals[t].join == 0 &&
			qual_fixes_key(&scan->quals[t]) && scan->quals[t].kind != QUAL_NULL &&
			key_same(&scan->quals[t].key, key))
			return true;
	return false;
}

/* Does an index of some class, for whatever type, return rows in the order of the operator? */
static bool
is_distance(Oid op)
{
	CatCList *members = SearchSysCacheList1(AMOPOPID, ObjectIdGetDatum(op));
	bool found = false;

	for (int m = 0; m < members->n_members; m++)
		found |= ((Form_pg_amop) GETSTRUCT(&members->members[m]->tuple))->amoppurpose == AMOP_ORDER;
	ReleaseSysCacheList(members);
	return found;
}

/* Says whether the first key of the order is a distance from a value, nearest first. */
static bool
add_nearest(Description *description, const SeenScan *seen)
{
	const SortItem *item = seen->order;
	OpExpr *distance = (OpExpr *) expression_strip(item->expression);
	bool descending = false;

	if (!IsA(distance, OpExpr) || list_length(distance->args) != 2 || OidIsValid(seen->aggregate))
		return false;
	if (OidIsValid(item->op))
		get_equality_op_for_ordering_op(item->op, &descending);

	bool on_left = contain_var_clause(linitial(distance->args));
	Oid op = on_left ? distance->opno : get_commutator(distance->opno);

	if (!is_distance(op) || descending || item->nulls_first)
		return false;

	Qual qual = qual_describe(&description->subject, (Expr *) distance, &description->how);

	if (qual.key.name == NULL || qual.op == NULL)
		return false;
	qual.kind = QUAL_MATCH;
	qual.indexed = seen->presorted;
	description->scan->nearest = memcpy(palloc(sizeof(Qual)), &qual, sizeof(Qual));
	return true;
}

/* Adds the keys of a sort or a grouping, as far as an index could have them. */
static void
add_sorted_order(Description *description, const SeenScan *seen)
{
	TableScan *scan = description->scan;

	for (const SortItem *item = seen->order; item < seen->order + seen->norder; item++)
	{
		Expr *bare = expression_strip(item->expression);
		Oid type = exprType((Node *) bare);
		Oid op = OidIsValid(seen->aggregate)
					 ? GetSysCacheOid1(AGGFNOID, Anum_pg_aggregate_aggsortop,
									   ObjectIdGetDatum(seen->aggregate))
					 : item->op;
		Oid opclass = class_for_operator(type, op, BTREE_AM_OID);

		if (!OidIsValid(opclass) ||
			expression_obstacle(&description->subject, (Node *) bare) != OBSTACLE_NONE)
			return;

		Key key = key_describe(&description->subject, bare, item->collation);

		key_set_class(&key, type, BTREE_AM_OID, opclass);
		get_equality_op_for_ordering_op(op, &key.descending);
		key.nulls_first = OidIsValid(seen->aggregate) ? key.descending : item->nulls_first;
		APPEND(scan->order, scan->norder) = key;
	}
}

/* Adds the index's first keys, as far as their order was asked for. */
static void
add_index_order(Description *description, const SeenScan *seen, const IndexDef *index)
{
	TableScan *scan = description->scan;

	for (int k = 0; k < index->nkeys && scan->norder < MAX_ORDER_KEYS; k++)
	{
		Key key = index->keys[k];
		bool sorted = false;

		for (int i = 0; i < seen->norder; i++)
		{
			Expr *item = seen->order[i].expression;

			if (expression_obstacle(&description->subject, (Node *) expression_strip(item)) ==
				OBSTACLE_NONE)
				sorted |= strcmp(key_describe(&description->subject, item, InvalidOid).name,
								 key.name) == 0;
		}
		if (is_fixed_by_qual(scan, &key))
			continue;
		if (!sorted)
			return;
		key.descending ^= seen->backwards;
		key.nulls_first ^= seen->backwards;
		APPEND(scan->order, scan->norder) = key;
	}
}

static void
add_index(Description *description, const SeenScan *seen)
{
	TableScan *scan = description->scan;
	IndexDef index = index_describe(&description->subject, seen->indexid);

	scan->index_name = index.name;
	if (seen->norder > 0 && !seen->limited && index_method(&index)->can_order &&
		seen->type != SCAN_BITMAP)
		add_index_order(description, seen, &index);

	/* The plan leaves out the conditions that the index's predicate proves; a bitmap's does not. */
	for (int p = 0; p < index.npredicate && scan->nquals < MAX_QUALS && seen->type != SCAN_BITMAP;
		 p++)
	{
		index.predicate[p].indexed = true;
		APPEND(scan->quals, scan->nquals) = index.predicate[p];
	}
}

static void
add_columns(TableScan *scan, const SeenScan *seen)
{
	for (int n = -1; (n = bms_next_member(seen->columns, n)) >= 0;)
	{
		AttrNumber number = (AttrNumber) (n + FirstLowInvalidHeapAttributeNumber);

		if (number <= 0)
			scan->needs_table = true;
		else if (scan->columns.count < INDEX_MAX_KEYS)
			strings_add(&scan->columns, get_attname(seen->relid, number, false));
	}

	/* No index could hold them all. */
	scan->needs_table |= scan->columns.count == INDEX_MAX_KEYS;
	if (scan->needs_table)
		scan->columns = (Strings){0};
	strings_sort(&scan->columns);
}

static Relation
open_without_waiting(Oid relid)
{
	Relation relation = table_try_open(relid);

	if (relation == NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
				errmsg("a table that pg_idxadvise would describe is being changed"));
	return relation;
}

static Policy
policy_on(const SeenScan *seen, const Execution *execution)
{
	Oid role = OidIsValid(seen->check_role) ? seen->check_role : execution->role;

	if (check_enable_rls(seen->named_relid, role, true) != RLS_ENABLED)
		return (Policy){0};

	Relation relation = open_without_waiting(seen->named_relid);
	Policy policy = policy_of(relation, role, seen->policy_command);

	relation_close(relation, AccessShareLock);
	return policy;
}

static TableScan
describe_scan(const SeenScan *seen, const Execution *execution)
{
	Relation relation = open_without_waiting(seen->relid);
	Oid root = whole_of(seen->relid);
	TableScan scan = {.schema = get_namespace_name(get_rel_namespace(root)),
					  .table = get_rel_name(root),
					  .type = seen->type,
					  .limited = seen->limited,
					  .semi_joins = seen->semi_joins,
					  .counts = seen->counts};
	Description description = {&scan, subject_of(relation), execution->how,
							   policy_on(seen, execution)};

	if (root != seen->relid)
	{
		scan.partition_schema = get_namespace_name(RelationGetNamespace(relation));
		scan.partition = get_rel_name(seen->relid);
	}
	for (int c = 0; c < seen->nclauses; c++)
		add_clause_quals(&description, &seen->clauses[c]);

	bool nearest = seen->norder > 0 && !seen->grouped && add_nearest(&description, seen);

	if (!nearest && !seen->presorted)
		add_sorted_order(&description, seen);
	if (seen->grouped && scan.norder < seen->norder)
		scan.norder = 0; /* a grouping needs all its keys */
	if (OidIsValid(seen->indexid))
		add_index(&description, seen);
	scan.grouped = seen->grouped && scan.norder > 0;
	add_columns(&scan, seen);
	foreach_oid (indexid, valid_indexes(relation))
		strings_add(&scan.indexes, get_rel_name(whole_of(indexid)));
	strings_sort(&scan.indexes);
	relation_close(relation, AccessShareLock);
	return scan;
}

/* The execution has been grouped and identified. */
Statement *
describe_statement(Execution *execution)
{
	Statement *statement = NEW_ARRAY(Statement, 1);
	Setting *settings;
	int nsettings = describe_settings(execution, &settings);
	int level = guard_fix_deparsing();

	execution_take_parameters(execution);
	statement->statement_id = execution->statement_id;
	statement->at_risk = execution->at_risk;
	statement->queryid = execution->queryid;
	statement->role = GetUserNameFromId(execution->role, false);
	if (execution->plan != NULL)
		statement->code_run =
			code_run_by_plan(execution->plan, execution->how.parameters, execution->role);
	statement->example = describe_example(execution, nsettings, settings);
	statement->query =
		statement->example
			? span_text(execution->text)
			: text_clipped(
				  text_span(statement_normalize(execution->text, execution->backslashes).text),
				  MAX_LABEL_BYTES);
	if (execution->comment.start != NULL)
		strings_add(&statement->callers, text_clipped(execution->comment, MAX_CALLER_BYTES));
	if (execution->parent != NULL)
	{
		Normalized parent =
			statement_normalize(text_span(execution->parent), execution->backslashes);

		statement->parent = text_clipped(text_span(parent.text), MAX_LABEL_BYTES);
		statement->parent_role = GetUserNameFromId(execution->parent_role, true);
	}
	for (int s = 0; s < execution->nscans; s++)
		APPEND(statement->scans, statement->nscans) =
			describe_scan(&execution->scans[s], execution);
	AtEOXact_GUC(true, level);
	return statement;
}
