/* Writes a migration for Active Record, the migration tool of Rails. */
#include "cli/client.h"

#include "cli/common/text.h"
#include "cli/migration/format.h"

/* The oldest that this file was run with.  Later releases of Rails keep its behaviour. */
#define RAILS_VERSION "6.1"

/* Rails wants each class name once, and the file named after it. */
static void
add_rails(History *history, const Migration *migration)
{
	const char *version = next_timestamp(history);

	history_add_file(history, psprintf("%s_" STEM "_%s.rb", version, version),
					 psprintf("%sclass AddAdvisedIndexes%s < ActiveRecord::Migration[" RAILS_VERSION
							  "]\n"
							  "  disable_ddl_transaction!\n\n"
							  "  def up\n%s  end\n\n"
							  "  def down\n%s  end\n"
							  "end\n",
							  heading(migration, "#"), version,
							  each_line(&migration->up, "    execute ", as_ruby_string, ""),
							  each_line(&migration->down, "    execute ", as_ruby_string, "")));
}

const MigrationFormat rails_format = {.name = "rails",
									  .suffix = ".rb",
									  .comment = "#",
									  .read_history = read_timestamped_history,
									  .add = add_rails};
