/* Accepts one statement of the right kind, and says what is wrong with anything else. */
#include "catalog/pasted.h"

#include "parser/parser.h"
#include "tcop/cmdtag.h"
#include "tcop/utility.h"

#include "model/statement_text.h"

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
pasted_query(const char *sql)
{
	static const char hint[] = "Give one SELECT, INSERT, UPDATE, DELETE or MERGE statement.";
	RawStmt *raw = only_statement(sql, "query", hint);
	Node *statement = IsA(raw->stmt, ExplainStmt) ? ((ExplainStmt *) raw->stmt)->query : raw->stmt;
	Span text = text_span(sql + raw->stmt_location);

	if (!is_plannable(statement))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("query is a %s statement",
					   IsA(statement, SelectStmt) ? "SELECT INTO" : CreateCommandName(statement)),
				errhint("%s", hint));
	if (raw->stmt_len > 0)
		text.end = text.start + raw->stmt_len;
	return span_text(statement_unwrap(text, !standard_conforming_strings));
}

/* The raw statement: its table has not been looked up. */
IndexStmt *
pasted_index(const char *ddl)
{
	static const char hint[] = "Give one CREATE INDEX statement, such as the ddl of idx_advice().";
	Node *statement = only_statement(ddl, "ddl", hint)->stmt;

	if (!IsA(statement, IndexStmt))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("ddl is a %s statement, not CREATE INDEX", CreateCommandName(statement)),
				errhint("%s", hint));
	return (IndexStmt *) statement;
}
