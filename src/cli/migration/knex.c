/* Writes a migration for Knex.js, whose schema builder cannot build an index concurrently. */
#include "cli/client.h"

#include "cli/common/messages.h"
#include "cli/common/text.h"
#include "cli/migration/format.h"

/*
 * Knex takes any question mark for a parameter, unless a backslash precedes it, and then drops all
 * such backslashes.  Python's escapes are JavaScript's too.
 */
static char *
as_knex_raw(const char *sql)
{
	if (strstr(sql, "\\?") != NULL)
		fail("Leave that index out, or use --format sql.",
			 "Knex cannot send a backslash before a question mark, as in: %s", visible(sql));
	return as_python_string(backslashed(sql, "?"));
}

/* In JavaScript these two end a line, and so a comment. */
static char *
knex_heading(const Migration *migration)
{
	return replaced(replaced(heading(migration, "//"), "\xE2\x80\xA8", " "), "\xE2\x80\xA9", " ");
}

/* A .cjs file loads whether or not its package is of the type "module". */
static void
add_knex(History *history, const Migration *migration)
{
	history_add_file(history, psprintf("%s_" STEM ".cjs", next_version(history)),
					 psprintf("%sexports.config = { transaction: false };\n\n"
							  "exports.up = async function (knex) {\n%s};\n\n"
							  "exports.down = async function (knex) {\n%s};\n",
							  knex_heading(migration),
							  each_line(&migration->up, "  await knex.raw(", as_knex_raw, ");"),
							  each_line(&migration->down, "  await knex.raw(", as_knex_raw, ");")));
}

const MigrationFormat knex_format = {.name = "knex",
									 .suffix = ".cjs",
									 .comment = "//",
									 .read_history = read_numbered_history,
									 .add = add_knex};
