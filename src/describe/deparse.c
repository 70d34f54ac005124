/* Writes keys, quals and indexes as SQL, on one line and with no control character. */
#include "describe/deparse.h"

#include "commands/defrem.h"
#include "utils/builtins.h"

#include "search/methods/method.h"
#include "sqltext/sql_text.h"
#include "families/timescale.h"

/* The schema may be NULL. */
const char *
quote_name(const char *schema, const char *name)
{
	return sql_on_one_line(quote_qualified_identifier(schema, name));
}

/* For a result: as regclass prints it under the default search path, with no catalog to ask. */
const char *
quote_table(const char *schema, const char *name)
{
	return quote_name(strcmp(schema, "public") == 0 ? NULL : schema, name);
}

/* CREATE INDEX takes a call without parentheses around it, but no other expression. */
static bool
is_enclosed_or_call(const char *sql)
{
	Tokens tokens = {text_span(sql), false};
	Token token = token_next(&tokens);
	int depth = 0;

	if (token.kind == TOKEN_WORD)
		token = token_next(&tokens);
	if (!token_is(&token, "("))
		return false;
	for (depth = 1; depth > 0 && token.kind != TOKEN_END;)
	{
		token = token_next(&tokens);
		depth += token_is(&token, "(") - token_is(&token, ")");
	}
	return token_next(&tokens).kind == TOKEN_END;
}

static void
put_operand(StringInfo sql, const Key *key)
{
	if (!key->is_expression)
		appendStringInfoString(sql, quote_identifier(key->name));
	else if (is_enclosed_or_call(key->name))
		appendStringInfoString(sql, key->name);
	else
		appendStringInfo(sql, "(%s)", key->name);
	if (key->collation != NULL)
		appendStringInfo(sql, " COLLATE %s", key->collation);
}

/* A key list, as CREATE INDEX has it or, without classes, as ORDER BY does. */
const char *
deparse_keys(const Key *keys, int count, bool with_classes)
{
	StringInfoData sql;

	initStringInfo(&sql);
	for (int i = 0; i < count; i++)
	{
		const Key *key = &keys[i];

		appendStringInfoString(&sql, i > 0 ? ", " : "");
		put_operand(&sql, key);
		if (with_classes && key->opclass != NULL)
			appendStringInfo(&sql, " %s", key->opclass);
		if (key->descending)
			appendStringInfoString(&sql, " DESC");
		if (key->nulls_first != key->descending)
			appendStringInfoString(&sql, key->nulls_first ? " NULLS FIRST" : " NULLS LAST");
	}
	return sql_on_one_line(sql.data);
}

/* The signs in "schema.=(integer,integer)". */
static const char *
operator_signs(const char *op)
{
	Tokens tokens = {text_span(op ? op : ""), false};

	for (Token token; (token = token_next(&tokens)).kind != TOKEN_END;)
		if (token.kind == TOKEN_OPERATOR)
		{
			if (token_is(&token, "~~") || token_is(&token, "~~*"))
				return token_is(&token, "~~") ? "LIKE" : "ILIKE";
			return span_text(token.span);
		}
	return "?";
}

static void
put_values(StringInfo sql, const Qual *qual)
{
	for (int i = 0; i < qual->values.count; i++)
	{
		const char *value = qual->values.items[i];
		bool is_integer = qual->type != NULL &&
						  (strcmp(qual->type, "smallint") == 0 ||
						   strcmp(qual->type, "integer") == 0 || strcmp(qual->type, "bigint") == 0);

		appendStringInfo(sql, "%s%s", i > 0 ? ", " : "",
						 is_integer && value[strspn(value, "0123456789")] == '\0'
							 ? value
							 : quote_literal_cstr(value));
	}
	if (qual->values.count == 0)
		appendStringInfoString(sql, qual->source == SOURCE_JOIN ? "<joined>" : "?");
}

static void
put_comparison(StringInfo sql, const Qual *qual)
{
	const char *signs = operator_signs(qual->op);

	if (qual->kind == QUAL_LIST || (qual->kind == QUAL_EXCEPT && qual->list_length > 0))
		appendStringInfoString(sql, qual->kind == QUAL_LIST ? " IN (" : " NOT IN (");
	else if (qual->list_length > 0)
		appendStringInfo(sql, " %s %s (", signs, qual->kind == QUAL_OTHER ? "ALL" : "ANY");
	else
		appendStringInfo(sql, " %s ", signs);
	put_values(sql, qual);
	if (qual->kind == QUAL_LIST || qual->list_length > 0)
		appendStringInfoChar(sql, ')');
}

/* Valid SQL if the qual is a boolean or null test, or has its values; otherwise for people only. */
const char *
deparse_qual(const Qual *qual)
{
	StringInfoData sql;

	initStringInfo(&sql);
	if (qual->text != NULL)
		return sql_on_one_line(qual->text);
	if (qual->key.name == NULL)
	{
		appendStringInfoString(&sql, "<condition");
		for (int i = 0; i < qual->key.columns.count; i++)
			appendStringInfo(&sql, "%s%s", i > 0 ? ", " : " on ",
							 quote_identifier(qual->key.columns.items[i]));
		appendStringInfoChar(&sql, '>');
		return sql_on_one_line(sql.data);
	}
	if (qual->kind == QUAL_FALSE && qual->op == NULL)
		appendStringInfoString(&sql, "NOT ");
	put_operand(&sql, &qual->key);
	if (qual->kind == QUAL_NULL || qual->kind == QUAL_NOT_NULL)
		appendStringInfoString(&sql, qual->kind == QUAL_NULL ? " IS NULL" : " IS NOT NULL");
	else if (!qual_is_test(qual))
		put_comparison(&sql, qual);
	else if (qual->op != NULL)
		appendStringInfo(&sql, " %s", qual->op);
	return sql_on_one_line(sql.data);
}

/* All of a scan's quals, for people; NULL if it has none. */
const char *
deparse_quals(const TableScan *scan)
{
	StringInfoData sql;

	initStringInfo(&sql);
	for (int t = 0; t < scan->nquals; t++)
	{
		const Qual *qual = &scan->quals[t];
		bool continues = t > 0 && qual->or_clause != 0 && qual[-1].or_clause == qual->or_clause;
		bool ends = t + 1 == scan->nquals || qual[1].or_clause != qual->or_clause;

		if (t > 0)
			appendStringInfoString(&sql, continues && qual[-1].arm != qual->arm ? " OR " : " AND ");
		appendStringInfo(&sql, "%s%s%s", qual->or_clause != 0 && !continues ? "(" : "",
						 deparse_qual(qual), qual->or_clause != 0 && ends ? ")" : "");
	}
	return scan->nquals > 0 ? sql.data : NULL;
}

static const char *
array_literal(const Strings *values)
{
	StringInfoData text;

	initStringInfo(&text);
	for (int i = 0; i < values->count; i++)
	{
		appendStringInfoString(&text, i == 0 ? "{\"" : "\",\"");
		for (const char *p = values->items[i]; *p != '\0'; p++)
			appendStringInfo(&text, *p == '"' || *p == '\\' ? "\\%c" : "%c", *p);
	}
	appendStringInfoString(&text, "\"}");
	return quote_literal_cstr(text.data);
}

/* An operator outside pg_catalog keeps its schema, so that no search_path can pick another. */
static const char *
deparse_predicate(const Qual *qual)
{
	Tokens tokens = {text_span(qual->op ? qual->op : ""), false};
	Token schema = token_next(&tokens);
	StringInfoData sql;

	if (qual_is_test(qual) || schema.kind == TOKEN_OPERATOR || qual->text != NULL ||
		qual->values.count == 0)
		return deparse_qual(qual);
	initStringInfo(&sql);
	put_operand(&sql, &qual->key);
	appendStringInfo(&sql, " OPERATOR(%s.%s) ", span_text(schema.span), operator_signs(qual->op));
	if (qual->list_length > 0)
		appendStringInfo(&sql, "%s (%s::%s[])", qual->kind == QUAL_EXCEPT ? "ALL" : "ANY",
						 array_literal(&qual->values), qual->type);
	else
		put_values(&sql, qual);
	return sql_on_one_line(sql.data);
}

/* The CREATE INDEX statement of an index that has a name. */
static char *
index_sql(const IndexDef *index, const char *schema, const char *table, bool concurrently,
		  const char *with)
{
	StringInfoData sql;

	initStringInfo(&sql);
	appendStringInfo(&sql, "CREATE INDEX %s%s ON %s", concurrently ? "CONCURRENTLY " : "",
					 quote_name(NULL, index->name), quote_name(schema, table));
	if (strcmp(index->method, DEFAULT_METHOD) != 0)
		appendStringInfo(&sql, " USING %s", quote_name(NULL, index->method));
	appendStringInfo(&sql, " (%s)", deparse_keys(index->keys, index->nkeys, true));
	if (index->nincluded > 0)
		appendStringInfo(&sql, " INCLUDE (%s)",
						 deparse_keys(index->included, index->nincluded, false));
	appendStringInfoString(&sql, with);
	for (int p = 0; p < index->npredicate; p++)
		appendStringInfo(&sql, " %s %s", p == 0 ? "WHERE" : "AND",
						 deparse_predicate(&index->predicate[p]));
	return sql.data;
}

const char *
deparse_index(const IndexDef *index, const char *schema, const char *table, bool concurrently)
{
	return index_sql(index, schema, table, concurrently, "");
}

/* A hypertable cannot be indexed concurrently. */
char *
deparse_hypertable_index(const IndexDef *index, const char *schema, const char *table)
{
	return index_sql(index, schema, table, false, " WITH (" CHUNK_BY_CHUNK ")");
}

/* Adds the words of an expression that tell it from others: functions, columns, JSON keys. */
static void
put_words(StringInfo name, const char *expression)
{
	Tokens tokens = {text_span(expression), false};
	bool in_cast = false;

	for (Token token; (token = token_next(&tokens)).kind != TOKEN_END;)
	{
		bool is_word = token.kind <= TOKEN_STRING;

		if (is_word && !in_cast)
		{
			for (const char *p = token.span.start; p < token.span.end; p++)
				if (isalnum((unsigned char) *p) || *p == '_' || IS_HIGHBIT_SET(*p))
					appendStringInfoChar(name, (char) pg_ascii_tolower((unsigned char) *p));
			appendStringInfoChar(name, '_');
		}
		in_cast = token_is(&token, "::") || (in_cast && is_word);
	}
}

/* A name as the server would make it, within 63 bytes.  Later attempts get a number. */
char *
choose_index_name(const IndexDef *index, const char *table, int attempt)
{
	StringInfoData keys;

	initStringInfo(&keys);
	for (int k = 0; k < index->nkeys; k++)
		if (index->keys[k].is_expression)
			put_words(&keys, index->keys[k].name);
		else
			appendStringInfo(&keys, "%s_", index->keys[k].name);
	if (keys.len > 0)
		keys.data[keys.len - 1] = '\0';
	return makeObjectName(table, keys.data, attempt > 0 ? psprintf("idx%d", attempt) : "idx");
}
