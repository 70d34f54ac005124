/* Writes migrations for SQLx, which sends a file as one query. */
#include "cli/client.h"

#include "cli/migration/format.h"

/* SQLx looks for the marker only at the very start of a file. */
static void
add_sqlx(History *history, const Migration *migration)
{
	add_script_pair(history, migration, "-- no-transaction\n");
}

const MigrationFormat sqlx_format = {.name = "sqlx",
									 .suffix = ".sql",
									 .comment = "--",
									 .one_statement = true,
									 .read_history = read_numbered_history,
									 .add = add_sqlx};
