/* Writes a migration as two SQL scripts, up and down, for psql. */
#include "cli/client.h"

#include "common/string.h"

#include "cli/common/messages.h"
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
	return psprintf("-- Run each statement by itself, outside a transaction, as psql does.\n"
					"-- golang-migrate and SQLx do not: they have formats of their own.\n%s",
					lines);
}

/* These names are also those of two tools that would send the whole file as one query. */
static void
read_sql_history(History *history, const char *after)
{
	Words names = history_files(history, ".up.sql");

	read_timestamped_history(history, after);
	for (int i = 0; i < names.count; i++)
		if (strstr(names.items[i], STEM) == NULL)
		{
			warn_that(
				"For golang-migrate or SQLx, use --format golang-migrate or --format sqlx.",
				"these files are for psql, and fail in a tool that sends a file as one query");
			return;
		}
}

/* What is printed can be piped into psql, so there the way down is a comment. */
static void
add_sql(History *history, const Migration *migration)
{
	const char *version = next_version(history);

	history_add_file(history, psprintf("%s_" STEM ".up.sql", version),
					 psprintf("%s%s", heading(migration, "--"), sql_script(&migration->up)));
	history_add_file(history, psprintf("%s_" STEM ".down.sql", version),
					 history->directory ? sql_script(&migration->down)
										: each_line(&migration->down, "-- ", as_is, ";"));
}

const MigrationFormat sql_format = {.name = "sql",
									.suffix = ".sql",
									.comment = "--",
									.read_history = read_sql_history,
									.add = add_sql};
