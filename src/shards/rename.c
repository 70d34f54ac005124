/*
 * Makes a record name Citus's tables and indexes where it named their shards.
 *
 * Citus sends each shard a statement of its own, and those differ only in the shards' names.
 * Without these they are one statement, whose records add up like any others, and which the
 * coordinator can plan.
 */
#include "shards/rename.h"

#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "families/citus.h"
#include "sqltext/statement_text.h"

/* False if the name is no shard's.  A shard has the schema of its table. */
static bool
rename_table(const char *schema, const char **name)
{
	const Shard *shard = schema != NULL && *name != NULL ? shard_named(schema, *name) : NULL;
	const char *table = shard != NULL ? get_rel_name(shard->table) : NULL;

	if (table != NULL)
		*name = table;
	return table != NULL;
}

static bool
rename_scan(TableScan *scan)
{
	Strings indexes = {0};

	if (!rename_table(scan->schema, &scan->table))
		return false;
	if (scan->index_name != NULL)
		scan->index_name = distributed_index_name(
			scan->partition_schema != NULL ? scan->partition_schema : scan->schema,
			scan->index_name);
	rename_table(scan->partition_schema, &scan->partition);
	for (int i = 0; i < scan->indexes.count; i++)
		strings_add(&indexes, distributed_index_name(scan->schema, scan->indexes.items[i]));
	strings_sort(&indexes);
	scan->indexes = indexes;
	return true;
}

/* The name that a token stands for, or NULL. */
static const char *
name_in(const Token *token)
{
	const char *text = token->span.start;
	int length = (int) (token->span.end - text);

	if (token->kind == TOKEN_WORD)
		return downcase_identifier(text, length, false, false);
	if (token->kind != TOKEN_NAME || token->unterminated || *text != '"')
		return NULL;

	char *name = palloc0(length);

	for (int from = 1, to = 0; from < length - 1; from += text[from] == '"' ? 2 : 1)
		name[to++] = text[from];
	return name;
}

/* Citus writes each shard with its schema, and refers to it by an alias.  NULL if there is none. */
static const char *
without_shards(const char *sql, bool backslashes)
{
	Tokens tokens = {text_span(sql), backslashes};
	Token schema = {TOKEN_END};
	Token dot = {TOKEN_END};
	const char *copied = sql;
	StringInfoData renamed;

	initStringInfo(&renamed);
	for (Token token; (token = token_next_code(&tokens)).kind != TOKEN_END;
		 schema = dot, dot = token)
	{
		if (dot.kind != TOKEN_PUNCTUATION || *dot.span.start != '.')
			continue;

		const char *name = name_in(&token);

		if (!rename_table(name_in(&schema), &name))
			continue;
		appendBinaryStringInfo(&renamed, copied, (int) (token.span.start - copied));
		appendStringInfoString(&renamed, quote_identifier(name));
		copied = token.span.end;
	}
	appendStringInfoString(&renamed, copied);
	return copied != sql ? renamed.data : NULL;
}

static bool
escapes_with_backslashes(const Example *example)
{
	for (int s = 0; example != NULL && s < example->nsettings; s++)
		if (strcmp(example->settings[s].name, "standard_conforming_strings") == 0)
			return strcmp(example->settings[s].value, "off") == 0;
	return false;
}

static void
rename_example(Example *example)
{
	const char *renamed = example->query != NULL
							  ? without_shards(example->query, escapes_with_backslashes(example))
							  : NULL;

	if (renamed != NULL)
		example->query = renamed;
}

static void
rename_texts(Statement *statement)
{
	bool backslashes = escapes_with_backslashes(statement->example);
	const char *query = without_shards(statement->query, backslashes);

	if (query != NULL)
	{
		statement->query = query;
		if (statement->example != NULL)
			rename_example(statement->example);
		for (int e = 0; e < statement->nother_examples; e++)
			rename_example(&statement->other_examples[e]);
	}
	else
	{
		/*
		 * For a shard on the client's own node, Citus may run a plan without writing its text.
		 * There is then nothing to plan again, and only the client's statement to know it by.
		 */
		if (statement->parent != NULL)
			statement->query = statement->parent;
		statement->example = NULL;
		statement->nother_examples = 0;
	}
	statement->statement_id =
		statement_normalize(text_span(statement->query), backslashes).statement_id;
	statement->queryid = 0; /* it hashes the shard's OID */
}

/* Returns whether the record is of shards alone. */
bool
rename_shards(Record *record)
{
	TableNote *table = record->table;
	Statement *statement = record->statement;
	int renamed = 0;

	if (table != NULL)
	{
		if (!rename_table(table->schema, &table->name))
			return false;
		for (int i = 0; i < table->nindexes; i++)
			table->indexes[i].name = distributed_index_name(table->schema, table->indexes[i].name);
		return true;
	}
	for (int s = 0; s < statement->nscans; s++)
		renamed += rename_scan(&statement->scans[s]);
	if (renamed > 0)
		rename_texts(statement);
	return renamed == statement->nscans;
}
