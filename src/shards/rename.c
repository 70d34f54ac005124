/*
 * Makes a record name Citus's tables and indexes where it named their shards.
 *
 * Citus sends each shard a statement of its own, and those differ only in the shards' names.
 * Without these they are one statement, whose records add up like any others, and which the
 * coordinator can plan.
 */
#include "shards/rename.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "describe/token_list.h"
#include "evidence/examples.h"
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

		const char *name = token_identifier(&token);

		if (!rename_table(token_identifier(&schema), &name))
			continue;
		appendBinaryStringInfo(&renamed, copied, (int) (token.span.start - copied));
		appendStringInfoString(&renamed, quote_identifier(name));
		copied = token.span.end;
	}
	appendStringInfoString(&renamed, copied);
	return copied != sql ? renamed.data : NULL;
}

static void
rename_example(Example *example)
{
	const char *renamed = example->query != NULL
							  ? without_shards(example->query, has_backslash_escapes(example))
							  : NULL;

	if (renamed != NULL)
		example->query = renamed;
}

static void
rename_texts(Statement *statement)
{
	bool backslashes = has_backslash_escapes(statement->example);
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
