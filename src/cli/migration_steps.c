/*
 * Puts a rollout's steps into migrations, and works out the way back.
 *
 * A migration that failed halfway is run again from its start.  So each build skips
 * an index that exists, after a step that drops it if a failed build left it invalid.
 *
 * A partition's index cannot be dropped once it is attached.  So all of a
 * partitioned index goes when its first batch is undone.
 *
 * The SQL runs under any search path, so all its names and operators are qualified.
 */
#include "cli/client.h"

#include "cli/migration.h"
#include "cli/text.h"

#define NAME_PATTERN "((?:U&)?\"(?:[^\"]|\"\")*\"|[^ \".]+)"
#define UP_TO_UNQUOTED "^((?:[^\"'']|\"[^\"]*\"|''[^'']*'')*"

/* No row unless the step, or the block that it is, creates an index. */
#define CREATED_SQL                                                                                \
	"SELECT m[2] IS NOT NULL AS concurrently, m[4] || '.' || m[3] AS index,"                       \
	"   m[4] || '.' || m[5] AS table,"                                                             \
	"   m[1] || 'IF NOT EXISTS ' || substr($1, length(m[1]) + 1) AS repeatable"                    \
	" FROM regexp_matches($1::text, '" UP_TO_UNQUOTED                                              \
	"CREATE INDEX (CONCURRENTLY )?)" NAME_PATTERN " ON (?:ONLY )?" NAME_PATTERN "[.]" NAME_PATTERN \
	"') m"

/* A qualified name as regclass reads it, which knows no Unicode escapes. */
#define UNESCAPED_SQL                                                                              \
	"SELECT string_agg(CASE WHEN starts_with(m[1], 'U&') THEN unistr(substr(m[1], 3))"             \
	"   ELSE m[1] END, '.') FROM regexp_matches($1::text, '" NAME_PATTERN "', 'g') m"

/* LOCK TABLE refuses a materialized view. */
#define LOCKABLE_SQL "SELECT FROM pg_class WHERE oid = $1::regclass AND relkind <> 'm'"

/* How the rollout's step for the leftover of a failed build starts. */
#define DROP_LEFTOVER "DROP INDEX CONCURRENTLY "

#define EQUALS " OPERATOR(pg_catalog.=) "

/* As short as the rollout's own, since writers queue behind the attempt. */
#define LOCK_TIMEOUT "500ms"

/* Autovacuum yields after deadlock_timeout, by default a second.  Writers do not wait meanwhile. */
#define AUTOVACUUM_WAIT "2s"

static const char *
block(const char *statements)
{
	const char *quote = "$$";

	for (int n = 1; strstr(statements, quote) != NULL; n++)
		quote = psprintf("$q%d$", n);
	return psprintf("DO %sBEGIN %s; END%s", quote, statements, quote);
}

/* An expression for the OID of a relation, which is null if it does not exist. */
static const char *
oid_of(Server *server, const char *name)
{
	return psprintf("pg_catalog.to_regclass(%s)",
					as_sql_string(query_text(server, UNESCAPED_SQL, name)));
}

/* Statements for a block, where no drop can be concurrent.  The table may be NULL. */
static const char *
drop_briefly(Server *server, const char *index, const char *table)
{
	const char *drop =
		psprintf("SET LOCAL lock_timeout = '" LOCK_TIMEOUT "'; DROP INDEX IF EXISTS %s", index);

	if (table == NULL ||
		PQntuples(query(server, LOCKABLE_SQL, query_text(server, UNESCAPED_SQL, table))) == 0)
		return drop;
	return psprintf("SET LOCAL lock_timeout = '" AUTOVACUUM_WAIT "'; "
					"LOCK TABLE %s IN SHARE UPDATE EXCLUSIVE MODE; %s",
					table, drop);
}

/* Takes no lock unless there is something to drop.  The table may be NULL. */
static const char *
drop_if_invalid(Server *server, const char *index, const char *table)
{
	return block(psprintf("IF NOT indisvalid FROM pg_catalog.pg_index WHERE indexrelid" EQUALS
						  "%s THEN %s; END IF",
						  oid_of(server, index), drop_briefly(server, index, table)));
}

/* IF NOT EXISTS passes over whatever has the name, with only a notice. */
static const char *
require_built(Server *server, const char *index, const char *table)
{
	return block(psprintf(
		"IF NOT EXISTS (SELECT FROM pg_catalog.pg_index WHERE indisvalid AND indexrelid" EQUALS
		"%s AND indrelid" EQUALS "%s) THEN RAISE USING MESSAGE = %s; END IF",
		oid_of(server, index), oid_of(server, table),
		as_sql_string(psprintf("%s is not a valid index of %s", index, table))));
}

/* Adds a step in a form that can run again, whether it failed or succeeded before. */
static void
add_step(Server *server, const char *sql, bool partitioned, Words *up)
{
	Row created = {query(server, CREATED_SQL, sql)};

	/* By the second run, the leftover is gone, and its name may be that of the new index. */
	if (strncmp(sql, DROP_LEFTOVER, strlen(DROP_LEFTOVER)) == 0)
		words_add(up, drop_if_invalid(server, sql + strlen(DROP_LEFTOVER), NULL));
	else if (PQntuples(created.result) == 0)
		words_add(up, sql);
	else
	{
		const char *index = text_of(created, "index");
		const char *table = text_of(created, "table");

		if (is_true(created, "concurrently"))
			words_add(up, drop_if_invalid(server, index, table));
		words_add(up, text_of(created, "repeatable"));

		/* The rollout of a partitioned table has checks of its own. */
		if (!partitioned)
			words_add(up, require_built(server, index, table));
	}
}

static const char *
drop_statement(Server *server, Row created)
{
	const char *index = text_of(created, "index");

	if (is_true(created, "concurrently"))
		return psprintf("DROP INDEX CONCURRENTLY IF EXISTS %s", index);
	return block(drop_briefly(server, index, text_of(created, "table")));
}

/* The table's own index takes its parts along; what follows is for those not yet attached. */
static void
add_way_back(Server *server, const Rollout *rollout, Row advised, Migration *first)
{
	Words parents = {0};
	Words leaves = {0};
	bool creates_root = false;

	foreach_row (step, rollout->steps)
		foreach_row (created, query(server, CREATED_SQL, text_of(step, "sql")))
		{
			bool is_root = strcmp(text_of(created, "table"), text_of(advised, "table")) == 0;
			Words *parts = is_true(created, "concurrently") ? &leaves : &parents;

			words_add(is_root ? &first->down : parts, drop_statement(server, created));
			creates_root |= is_root;
		}
	if (!creates_root)
	{
		words_add(&first->notes, "  This finishes an index that exists, so undoing leaves it.");
		return;
	}
	for (int i = 0; i < parents.count; i++)
		words_add(&first->down, parents.items[i]);
	for (int i = 0; i < leaves.count; i++)
		words_add(&first->down, leaves.items[i]);
}

/* There is a migration for each batch. */
void
add_rollout(Server *server, const Rollout *rollout, Migration *migrations)
{
	Row advised = {query(server, CREATED_SQL, rollout->ddl)};
	bool partitioned = !is_true(advised, "concurrently");
	const Migration *previous = NULL;

	foreach_row (step, rollout->steps)
	{
		Migration *migration = &migrations[(int) number_of(step, "batch") - 1];

		if (migration != previous)
		{
			words_add(&migration->notes, rollout->title);
			words_add(&migration->notes,
					  psprintf("  %s", previous ? "Continued. Undoing the first batch drops it all."
												: rollout->reason));
			previous = migration;
		}
		add_step(server, text_of(step, "sql"), partitioned, &migration->up);
	}
	add_way_back(server, rollout, advised, &migrations[0]);
}
