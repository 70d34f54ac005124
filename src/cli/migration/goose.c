/* Writes a migration for goose, as one SQL file with annotations. */
#include "cli/client.h"

#include "cli/common/text.h"
#include "cli/migration/format.h"

/* Unless a statement is marked, goose takes a "--" inside one of its strings for a comment. */
static char *
goose_statements(const Words *statements)
{
	return each_line(statements, "-- +goose StatementBegin\n", as_is, ";\n-- +goose StatementEnd");
}

/* To goose, any comment with "+goose" in it is an annotation, and a table can have that name. */
static void
add_goose(History *history, const Migration *migration)
{
	history_add_file(history, psprintf("%s_" STEM ".sql", next_version(history)),
					 psprintf("%s-- +goose NO TRANSACTION\n-- +goose Up\n%s\n-- +goose Down\n%s",
							  replaced(heading(migration, "--"), "+goose", "+ goose"),
							  goose_statements(&migration->up),
							  goose_statements(&migration->down)));
}

const MigrationFormat goose_format = {.name = "goose",
									  .suffix = ".sql",
									  .comment = "--",
									  .read_history = read_numbered_history,
									  .add = add_goose};
