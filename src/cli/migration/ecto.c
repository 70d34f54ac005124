/* Writes a migration for Ecto.  Ruby's escapes in a string are Elixir's too. */
#include "cli/client.h"

#include "cli/common/text.h"
#include "cli/migration/format.h"

static char *
as_atom(const char *name)
{
	return psprintf(isalpha((unsigned char) name[0]) ? ":%s" : ":\"%s\"", name);
}

/* Among the keys, Ecto quotes an atom and takes a string as SQL. */
static char *
ecto_step(const char *sql)
{
	IndexForm index;
	Words keys = {0};

	if (!index_form_read(sql, &index))
		return psprintf("execute(%s)", as_ruby_string(sql));
	for (const KeyForm *key = index.keys; key < index.keys + index.nkeys; key++)
		words_add(&keys, is_bare_column(key) ? as_atom(key->column) : as_ruby_string(key->sql));
	return psprintf("create_if_not_exists(index(\"%s\", [%s], name: \"%s\"%s%s%s%s, "
					"concurrently: true))",
					index.table, listed(&keys, as_is), index.name,
					optional(", prefix: ", index.schema, as_ruby_string),
					optional(", using: ", index.method, as_ruby_string),
					index.included.count > 0
						? psprintf(", include: [%s]", listed(&index.included, as_atom))
						: "",
					optional(", where: ", index.predicate, as_ruby_string));
}

/* Ecto's lock is held by a transaction, for which a concurrent build would wait. */
static void
add_ecto(History *history, const Migration *migration)
{
	const char *version = next_version(history);

	history_add_file(history, psprintf("%s_" STEM "_%s.exs", version, version),
					 psprintf("%sdefmodule Repo.Migrations.AddAdvisedIndexes%s do\n"
							  "  use Ecto.Migration\n\n"
							  "  @disable_ddl_transaction true\n"
							  "  @disable_migration_lock true\n\n"
							  "  def up do\n%s  end\n\n"
							  "  def down do\n%s  end\n"
							  "end\n",
							  heading(migration, "#"), version,
							  each_line(&migration->up, "    ", ecto_step, ""),
							  each_line(&migration->down, "    ", ecto_step, "")));
}

const MigrationFormat ecto_format = {.name = "ecto",
									 .suffix = ".exs",
									 .comment = "#",
									 .read_history = read_numbered_history,
									 .add = add_ecto};
