/* Writes a migration as two SQL scripts, up and down, for psql. */
#include "cli/client.h"

#include "common/string.h"

#include "cli/migration/format.h"

/*
 * Unless told, psql takes a file to be in the database's encoding.  A pooler keeps this setting
 * for each of its clients, so it reaches no other.
 */
static char *
sql_script(const Words *statements)
{
	const char *lines = each_line(statements, "", as_is, ";");

	if (statements->count == 0)
		return pg_strdup("-- There is nothing to do.\n");
	if (!pg_is_ascii(lines))
		lines = psprintf("SET client_encoding = 'UTF8';\n%sRESET client_encoding;\n", lines);
	return psprintf("-- Run each statement by itself, outside a transaction.\n%s", lines);
}

/* What is printed can be piped into psql, so there the way down is a comment. */
static void
add_sql(History *history, const Migration *migration)
{
	const char *version = next_timestamp(history);

	history_add_file(history, psprintf("%s_" STEM ".up.sql", version),
					 psprintf("%s%s", heading(migration, "--"), sql_script(&migration->up)));
	history_add_file(history, psprintf("%s_" STEM ".down.sql", version),
					 history->directory ? sql_script(&migration->down)
										: each_line(&migration->down, "-- ", as_is, ";"));
}

const MigrationFormat sql_format = {.name = "sql",
									.suffix = ".sql",
									.comment = "--",
									.read_history = read_timestamped_history,
									.add = add_sql};
