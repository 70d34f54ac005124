/*
 * Puts a rollout's steps into migrations, and works out the way back.
 *
 * A partition's index cannot be dropped once it is attached.  So all of a
 * partitioned index goes when its first batch is undone, and its steps skip what
 * exists: a later batch can then run again, after a rollback or a lock timeout.
 */
#include "cli/client.h"

#include "cli/migration.h"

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

/* As short as the rollout's own, since writers queue behind the attempt. */
#define LOCK_TIMEOUT "500ms"

/* Autovacuum yields after deadlock_timeout, by default a second.  Writers do not wait meanwhile. */
#define AUTOVACUUM_WAIT "2s"

static const char *
drop_statement(Row created)
{
	const char *index = text_of(created, "index");
	const char *table = text_of(created, "table");
	const char *quote = "$$";

	if (is_true(created, "concurrently"))
		return psprintf("DROP INDEX CONCURRENTLY IF EXISTS %s", index);
	for (int n = 1; strstr(index, quote) != NULL || strstr(table, quote) != NULL; n++)
		quote = psprintf("$q%d$", n);
	return psprintf("DO %sBEGIN SET LOCAL lock_timeout = '" AUTOVACUUM_WAIT "'; "
					"LOCK TABLE %s IN SHARE UPDATE EXCLUSIVE MODE; "
					"SET LOCAL lock_timeout = '" LOCK_TIMEOUT "'; DROP INDEX IF EXISTS %s; END%s",
					quote, table, index, quote);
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

			words_add(is_root ? &first->down : parts, drop_statement(created));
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
		const char *sql = text_of(step, "sql");

		if (migration != previous)
		{
			words_add(&migration->notes, rollout->title);
			words_add(&migration->notes,
					  psprintf("  %s", previous ? "Continued. Undoing the first batch drops it all."
												: rollout->reason));
			previous = migration;
		}
		if (partitioned)
			foreach_row (created, query(server, CREATED_SQL, sql))
				sql = text_of(created, "repeatable");
		words_add(&migration->up, sql);
	}
	add_way_back(server, rollout, advised, &migrations[0]);
}
