/* Accepts one statement of the right kind, and says what is wrong with anything else. */
#include "describe/user_sql.h"

#include "access/amapi.h"
#include "access/sysattr.h"
#include "catalog/namespace.h"
#include "catalog/pg_index.h"
#include "commands/defrem.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_utilcmd.h"
#include "parser/parser.h"
#include "tcop/utility.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "describe/opclasses.h"
#include "guard/guard.h"
#include "sqltext/statement_text.h"

/* Without this, a syntax error would point into the caller's own statement. */
static void
point_into_argument(void *sql)
{
	int position = geterrposition();

	if (position > 0)
	{
		errposition(0);
		internalerrposition(position);
		internalerrquery(sql);
	}
}

static RawStmt *
only_statement(const char *sql, const char *argument, const char *hint)
{
	ErrorContextCallback callback = {error_context_stack, point_into_argument, (void *) sql};

	error_context_stack = &callback;

	List *statements = raw_parser(sql, RAW_PARSE_DEFAULT);

	error_context_stack = callback.previous;
	if (statements == NIL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s holds no statement", argument), errhint("%s", hint));
	if (list_length(statements) > 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s holds %d statements", argument, list_length(statements)),
				errhint("%s", hint));
	return linitial(statements);
}

/* Of a raw parse tree. */
bool
is_plannable(const Node *statement)
{
	if (IsA(statement, SelectStmt))
		return ((SelectStmt *) statement)->intoClause == NULL;
	return IsA(statement, InsertStmt) || IsA(statement, UpdateStmt) || IsA(statement, DeleteStmt) ||
		   IsA(statement, MergeStmt);
}

/* The text of the query, without an EXPLAIN before it or a semicolon after. */
const char *
parse_user_query(const char *sql)
{
	static const char hint[] = "Give one SELECT, INSERT, UPDATE, DELETE or MERGE statement.";
	RawStmt *raw = only_statement(sql, "query", hint);
	Node *statement = IsA(raw->stmt, ExplainStmt) ? ((ExplainStmt *) raw->stmt)->query : raw->stmt;
	Span text = text_span(sql + raw->stmt_location);

	if (!is_plannable(statement))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("query is %s, which has no plan",
					   IsA(statement, SelectStmt) ? "SELECT INTO" : CreateCommandName(statement)),
				errhint("%s", hint));
	if (raw->stmt_len > 0)
		text.end = text.start + raw->stmt_len;
	return span_text(statement_unwrap(text, !standard_conforming_strings));
}

/* The raw statement: its table has not been looked up. */
IndexStmt *
parse_user_index(const char *ddl)
{
	static const char hint[] = "Give one CREATE INDEX statement, such as the ddl of idx_advice().";
	Node *statement = only_statement(ddl, "ddl", hint)->stmt;

	if (!IsA(statement, IndexStmt))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("ddl is a %s statement, not CREATE INDEX", CreateCommandName(statement)),
				errhint("%s", hint));
	return (IndexStmt *) statement;
}

static void
add_key(IndexParts *parts, const IndexElem *element, Expr *expression, const char *method)
{
	int k = parts->nkeys++;
	Oid type = exprType((Node *) expression);
	bool descending = element->ordering == SORTBY_DESC;
	bool nulls_first = element->nulls_ordering == SORTBY_NULLS_DEFAULT
						   ? descending
						   : element->nulls_ordering == SORTBY_NULLS_FIRST;

	if (element->collation != NIL && !type_is_collatable(type))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("collations are not supported by type %s", format_type_be(type)));
	parts->classes[k] = element->opclass == NIL ? default_class(type, parts->method) : InvalidOid;
	if (!OidIsValid(parts->classes[k]))
		parts->classes[k] = ResolveOpClass(element->opclass, type, method, parts->method);
	parts->collations[k] = element->collation != NIL ? get_collation_oid(element->collation, false)
													 : exprCollation((Node *) expression);
	parts->options[k] =
		(int16) ((descending ? INDOPTION_DESC : 0) | (nulls_first ? INDOPTION_NULLS_FIRST : 0));
}

static void
require_immutable(void *expressions)
{
	if (contain_mutable_functions((Node *) expression_planner(expressions)))
		ereport(ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
				errmsg("functions in an index must be marked IMMUTABLE"));
}

static void
check_expressions(Oid relid, Node *expressions)
{
	Bitmapset *columns = NULL;

	pull_varattnos(expressions, SUBJECT_VARNO, &columns);
	for (int n = -1; (n = bms_next_member(columns, n)) >= 0;)
	{
		AttrNumber number = (AttrNumber) (n + FirstLowInvalidHeapAttributeNumber);

		if (number < 0 || (number > 0 && column_attribute(relid, number).attgenerated ==
											 ATTRIBUTE_GENERATED_VIRTUAL))
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("%s column \"%s\" cannot be indexed",
						   number < 0 ? "system" : "virtual generated",
						   get_attname(relid, number, false)),
					number > 0 ? errhint("Index the expression that generates it.") : 0);
	}

	/*
	 * The server judges what is left after inlining, which makes id || 'x'
	 * immutable.  Inlining also runs functions, so it is tried last.
	 */
	if (contain_mutable_functions(expressions))
		guard_as_builder(relid, require_immutable, expressions);
}

/* Refuses what CREATE INDEX would, and the planner could not cope with. */
static void
check_parts(const IndexParts *parts, const char *method)
{
	const IndexAmRoutine *routine = GetIndexAmRoutineByAmId(parts->method, false);
	const char *unsupported = NULL;

	for (int k = 0; k < parts->nkeys; k++)
		if (parts->options[k] != 0 && !routine->amcanorder)
			unsupported = "an order";
	if (parts->nkeys > 1 && !routine->amcanmulticol)
		unsupported = "several keys";
	if (list_length(parts->columns) > parts->nkeys && !routine->amcaninclude)
		unsupported = "included columns";
	if (parts->unique && !routine->amcanunique)
		unsupported = "unique indexes";
	if (unsupported != NULL)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("access method \"%s\" does not support %s", method, unsupported));
}

/* Looks up the names in a raw CREATE INDEX.  The caller holds a lock on the table. */
IndexParts
analyze_user_index(Oid relid, const IndexStmt *raw, const char *ddl)
{
	ErrorContextCallback callback = {error_context_stack, point_into_argument, (void *) ddl};

	error_context_stack = &callback;

	IndexStmt *statement = transformIndexStmt(relid, copyObject((IndexStmt *) raw), ddl);
	List *elements = list_concat_copy(statement->indexParams, statement->indexIncludingParams);
	IndexParts parts = {.method = get_index_am_oid(statement->accessMethod, false),
						.predicate = (Expr *) statement->whereClause,
						.unique = statement->unique};

	error_context_stack = callback.previous;
	if (list_length(elements) > INDEX_MAX_KEYS)
		ereport(ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS),
				errmsg("cannot use more than %d columns in an index", INDEX_MAX_KEYS));
	foreach_ptr (const IndexElem, element, elements)
	{
		bool is_key = foreach_current_index(element) < list_length(statement->indexParams);

		if (!is_key && element->name == NULL)
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("expressions are not supported in included columns"));

		Expr *expression =
			element->name ? named_column(relid, element->name) : (Expr *) element->expr;

		parts.columns = lappend(parts.columns, expression);
		if (is_key)
			add_key(&parts, element, expression, statement->accessMethod);
	}
	check_parts(&parts, statement->accessMethod);
	check_expressions(relid, (Node *) list_make2(parts.columns, parts.predicate));
	return parts;
}
