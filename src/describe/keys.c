/*
 * Turns columns and expressions into keys, which go by name, and back.
 *
 * Callers have fixed the settings that deparsing depends on: see guard_fix_deparsing().
 */
#include "describe/keys.h"

#include "access/sysattr.h"
#include "access/table.h"
#include "catalog/heap.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_collate.h"
#include "parser/parse_expr.h"
#include "parser/parse_relation.h"
#include "parser/parser.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "guard/trust.h"

Subject
subject_of(Relation relation)
{
	return (Subject){RelationGetRelid(relation), relation->rd_rel->relowner};
}

/* Without the casts and collations that leave the value as it is. */
Expr *
expression_strip(Expr *expression)
{
	for (;;)
	{
		if (IsA(expression, RelabelType))
			expression = ((RelabelType *) expression)->arg;
		else if (IsA(expression, CollateExpr))
			expression = ((CollateExpr *) expression)->arg;
		else
			return expression;
	}
}

/*
 * Columns are looked up in the relation's descriptor, so the caller holds a lock.
 * get_attname() and its like would search pg_attribute, and cache each column again.
 */
FormData_pg_attribute
column_attribute(Oid relid, AttrNumber number)
{
	Relation table = table_open(relid, NoLock);

	Assert(number <= RelationGetNumberOfAttributes(table));

	FormData_pg_attribute column = number > 0 ? *TupleDescAttr(RelationGetDescr(table), number - 1)
											  : *SystemAttributeDefinition(number);

	table_close(table, NoLock);
	return column;
}

char *
column_name(Oid relid, AttrNumber number)
{
	FormData_pg_attribute column = column_attribute(relid, number);

	return pstrdup(NameStr(column.attname));
}

/* InvalidAttrNumber if the table has no such column. */
AttrNumber
column_number(Oid relid, const char *name)
{
	Relation table = table_open(relid, NoLock);
	AttrNumber number = (AttrNumber) attnameAttNum(table, name, true);

	table_close(table, NoLock);
	return number;
}

Expr *
column_expression(Oid relid, AttrNumber number)
{
	FormData_pg_attribute column = column_attribute(relid, number);

	return (Expr *) makeVar(SUBJECT_VARNO, number, column.atttypid, column.atttypmod,
							column.attcollation, 0);
}

/* Raises an error if the table has no such column. */
Expr *
named_column(Oid relid, const char *name)
{
	AttrNumber number = column_number(relid, name);

	if (number <= 0)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("column \"%s\" of table \"%s\" does not exist", name, get_rel_name(relid)));
	return column_expression(relid, number);
}

Strings
expression_columns(const Subject *subject, Node *expression)
{
	Bitmapset *numbers = NULL;
	Strings columns = {0};

	pull_varattnos(expression, SUBJECT_VARNO, &numbers);
	for (int n = -1; (n = bms_next_member(numbers, n)) >= 0;)
		if (n + FirstLowInvalidHeapAttributeNumber != InvalidAttrNumber)
			strings_add(
				&columns,
				column_name(subject->relid, (AttrNumber) (n + FirstLowInvalidHeapAttributeNumber)));
	strings_sort(&columns);
	return columns;
}

char *
expression_sql(const Subject *subject, Node *expression)
{
	return deparse_expression(expression, deparse_context_for("t", subject->relid), false, false);
}

/* The deparser hides an implicit cast at the top, and the text would then parse without it. */
static Node *
with_cast_shown(Node *expression)
{
	expression = copyObject(expression);
	if (IsA(expression, FuncExpr) && ((FuncExpr *) expression)->funcformat == COERCE_IMPLICIT_CAST)
		((FuncExpr *) expression)->funcformat = COERCE_EXPLICIT_CAST;
	else if (IsA(expression, ArrayCoerceExpr))
		((ArrayCoerceExpr *) expression)->coerceformat = COERCE_EXPLICIT_CAST;
	else if (IsA(expression, CoerceViaIO))
		((CoerceViaIO *) expression)->coerceformat = COERCE_EXPLICIT_CAST;
	return expression;
}

/* The collation is the one that the key is compared under.  The caller sets its class. */
Key
key_describe(const Subject *subject, Expr *expression, Oid collation)
{
	Node *bare = (Node *) expression_strip(expression);
	Key key = {.is_expression = !IsA(bare, Var) || ((Var *) bare)->varattno == InvalidAttrNumber};

	if (key.is_expression)
	{
		key.name = expression_sql(subject, with_cast_shown(bare));
		key.columns = expression_columns(subject, bare);
	}
	else
		key.name = column_name(subject->relid, ((Var *) bare)->varattno);
	if (OidIsValid(collation) && collation != exprCollation(bare) &&
		type_is_collatable(exprType(bare)))
		key.collation = generate_collation_name(collation);
	return key;
}

/* The reverse of key_describe().  Parsing an expression can run the checks of a domain. */
Expr *
rebuild_key(Relation relation, const Key *key)
{
	if (!key->is_expression)
		return named_column(RelationGetRelid(relation), key->name);

	/* Whatever the text, this mode gives one SELECT that is no set operation. */
	RawStmt *raw = linitial(raw_parser(psprintf("(%s)", key->name), RAW_PARSE_PLPGSQL_EXPR));
	ResTarget *target = linitial(castNode(SelectStmt, raw->stmt)->targetList);
	ParseState *state = make_parsestate(NULL);

	addNSItemToQuery(
		state, addRangeTableEntryForRelation(state, relation, AccessShareLock, NULL, false, true),
		false, true, true);
	trust_begin_parsing();

	Node *expression = transformExpr(state, target->val, EXPR_KIND_INDEX_EXPRESSION);

	trust_end_parsing();
	assign_expr_collations(state, expression);
	return (Expr *) expression;
}
