/* Writes a migration for Active Record, the migration tool of Rails. */
#include "cli/client.h"

#include "cli/common/text.h"
#include "cli/migration/format.h"

/* The oldest that this file was run with.  Later releases of Rails keep its behaviour. */
#define RAILS_VERSION "6.1"

/* strong_migrations objects to a longer array of columns, whatever the reason for them. */
#define MAX_LISTED_COLUMNS 3

#define SQL_METHOD                                                                                 \
	"  # strong_migrations cannot look into SQL.\n"                                                \
	"  def sql(text)\n"                                                                            \
	"    respond_to?(:safety_assured) ? safety_assured { execute(text) } : execute(text)\n"        \
	"  end\n"

/* add_index takes a string with more than one word as SQL.  It has INCLUDE only from Rails 7.1. */
static char *
rails_step(const char *sql)
{
	IndexForm index;
	Words columns = {0};

	if (!index_form_read(sql, &index) || index.included.count > 0)
		return psprintf("sql %s", as_ruby_string(sql));
	for (int k = 0; k < Min(index.nkeys, MAX_LISTED_COLUMNS); k++)
		if (is_bare_column(&index.keys[k]))
			words_add(&columns, index.keys[k].column);
	return psprintf(
		"add_index \"%s%s\", %s, name: \"%s\"%s%s, algorithm: :concurrently, if_not_exists: true",
		index.schema ? psprintf("%s.", index.schema) : "", index.table,
		columns.count == index.nkeys ? psprintf("[%s]", listed(&columns, as_ruby_string))
									 : as_ruby_string(index.keys_sql),
		index.name, optional(", using: :", index.method, as_is),
		optional(", where: ", index.predicate, as_ruby_string));
}

/* Rails wants each class name once, and the file named after it. */
static void
add_rails(History *history, const Migration *migration)
{
	const char *version = next_version(history);

	history_add_file(history, psprintf("%s_" STEM "_%s.rb", version, version),
					 psprintf("%sclass AddAdvisedIndexes%s < ActiveRecord::Migration[" RAILS_VERSION
							  "]\n"
							  "  disable_ddl_transaction!\n\n"
							  "  def up\n%s  end\n\n"
							  "  def down\n%s  end\n\n"
							  "  private\n\n" SQL_METHOD "end\n",
							  heading(migration, "#"), version,
							  each_line(&migration->up, "    ", rails_step, ""),
							  each_line(&migration->down, "    ", rails_step, "")));
}

const MigrationFormat rails_format = {.name = "rails",
									  .suffix = ".rb",
									  .comment = "#",
									  .read_history = read_timestamped_history,
									  .add = add_rails};
