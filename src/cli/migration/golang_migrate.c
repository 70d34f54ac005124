/*
 * Writes migrations for golang-migrate, which opens no transaction and sends a file as one
 * query.
 */
#include "cli/client.h"

#include "cli/migration/format.h"

static void
add_golang_migrate(History *history, const Migration *migration)
{
	add_script_pair(history, migration, "");
}

const MigrationFormat golang_migrate_format = {.name = "golang-migrate",
											   .suffix = ".sql",
											   .comment = "--",
											   .one_statement = true,
											   .read_history = read_numbered_history,
											   .add = add_golang_migrate};
