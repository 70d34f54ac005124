/* Takes out of a record the values that were searched for, and the keys that may hold some. */
#include "evidence/forget.h"

#include "evidence/examples.h"
#include "sqltext/statement_text.h"

/* Leaves a qual that no index can search, and that says only which columns it reads. */
static void
qual_forget_key(Qual *qual)
{
	*qual = (Qual){.key.columns = qual->key.columns,
				   .obstacle = OBSTACLE_FORM,
				   .join = qual->join,
				   .or_clause = qual->or_clause,
				   .arm = qual->arm};
}

static bool
scan_has_key(const TableScan *scan, const Key *key)
{
	bool found = scan->nearest != NULL && key_same(&scan->nearest->key, key);

	for (int i = 0; i < scan->nquals; i++)
		found |= key_same(&scan->quals[i].key, key);
	for (int k = 0; k < scan->norder; k++)
		found |= key_same(&scan->order[k], key);
	return found;
}

/* Says which keys of a scan are to be forgotten. */
typedef bool (*KeyTest)(const Key *key, const TableScan *scan, const Statement *other);

/* The expressions of an index that the scan used stay: they are fixed, and all can see them. */
static void
scan_forget_keys(TableScan *scan, KeyTest goes, const Statement *other)
{
	for (Qual *qual = scan->quals; qual < scan->quals + scan->nquals; qual++)
		if (!qual->indexed && goes(&qual->key, scan, other))
			qual_forget_key(qual);
	for (int k = 0; (scan->limited || scan->grouped) && k < scan->norder; k++)
		if (goes(&scan->order[k], scan, other))
			scan->norder = k;
	scan->grouped &= scan->norder > 0;
	if (scan->nearest != NULL && goes(&scan->nearest->key, scan, other))
		scan->nearest = NULL;
}

/* Is it an expression that the other statement lacks, though that one scans the same table? */
static bool
is_lacking_in(const Key *key, const TableScan *scan, const Statement *other)
{
	bool scans_table = false;

	for (const TableScan *its = other->scans; its < other->scans + other->nscans; its++)
		if (text_compare(its->schema, scan->schema) == 0 &&
			text_compare(its->table, scan->table) == 0)
		{
			if (scan_has_key(its, key))
				return false;
			scans_table = true;
		}
	return key->is_expression && scans_table;
}

/* Forgets the expression keys that other executions of the statement did not have. */
void
statement_keep_keys_of(Statement *statement, const Statement *other)
{
	for (int s = 0; s < statement->nscans; s++)
		scan_forget_keys(&statement->scans[s], is_lacking_in, other);
}

/* A literal after these names a field, a unit, a language or a zone. */
static bool
introduces_name(const Token *second_last, const Token *last)
{
	if (token_is(last, "("))
		return token_is(second_last, "date_trunc") || token_is(second_last, "date_part") ||
			   token_is(second_last, "to_tsvector");
	return token_is(last, "->") || token_is(last, "->>") || token_is(last, "#>") ||
		   token_is(last, "#>>") || token_is(last, "zone");
}

/* An expression can hold what was searched for, as strpos(note, 'words') does. */
static bool
may_hold_value(const Key *key, const TableScan *scan, const Statement *unused)
{
	Tokens tokens = {text_span(key->is_expression ? key->name : ""), false};
	Token last = {TOKEN_END, {tokens.rest.start, tokens.rest.start}, false};
	Token second_last = last;

	for (Token token; (token = token_next(&tokens)).kind != TOKEN_END;)
	{
		if ((token.kind == TOKEN_STRING || token.kind == TOKEN_NUMBER) && !token_is(&token, "''") &&
			!introduces_name(&second_last, &last))
			return true;
		second_last = last;
		last = token;
	}
	return false;
}

static void
qual_forget_values(Qual *qual)
{
	qual->values = (Strings){0};
	qual->text = NULL;
}

static void
scan_forget_values(TableScan *scan)
{
	for (int i = 0; i < scan->nquals; i++)
		qual_forget_values(&scan->quals[i]);
	if (scan->nearest != NULL)
		qual_forget_values(scan->nearest);
	scan_forget_keys(scan, may_hold_value, NULL);
}

/* Removes the examples, the comments and every compared value. */
void
record_forget_values(Record *record)
{
	Statement *statement = record->statement;

	if (statement == NULL)
		return;
	statement->query =
		statement_normalize(text_span(statement->query), has_backslash_escapes(statement->example))
			.text;
	statement->example = NULL;
	statement->nother_examples = 0;
	statement->callers = (Strings){0};
	for (int s = 0; s < statement->nscans; s++)
		scan_forget_values(&statement->scans[s]);
}
