/* "migration": turns the rollouts into one migration a batch, each with its way back. */
#include "cli/client.h"

#include "common/string.h"

#include "cli/evidence.h"
#include "cli/files.h"
#include "cli/messages.h"
#include "cli/migration.h"
#include "cli/rollout.h"
#include "cli/text.h"

#define NAME_PATTERN "((?:U&)?\"(?:[^\"]|\"\")*\"|[^ \".]+)"

/* No row unless the step creates an index, which goes into its table's schema. */
#define CREATED_SQL                                                                                \
	"SELECT m[1] IS NOT NULL AS concurrently, m[3] || '.' || m[2] AS index"                        \
	" FROM regexp_matches($1::text, '^CREATE (?:UNIQUE )?INDEX (CONCURRENTLY )?"                   \
	"(?:IF NOT EXISTS )?" NAME_PATTERN " ON (?:ONLY )?" NAME_PATTERN "[.]') m"

static void
add_batch(Server *server, Migration *migration, const Rollout *rollout, int batch)
{
	int before = migration->up.count;

	foreach_row (step, rollout->steps)
		if (number_of(step, "batch") == batch)
			words_add(&migration->up, text_of(step, "sql"));
	if (migration->up.count == before)
		return;
	words_add(&migration->notes, rollout->title);
	words_add(&migration->notes, psprintf("  %s", rollout->reason));
	for (int i = migration->up.count - 1; i >= before; i--)
		foreach_row (created, query(server, CREATED_SQL, migration->up.items[i]))
			words_add(&migration->down,
					  psprintf("DROP INDEX %sIF EXISTS %s",
							   is_true(created, "concurrently") ? "CONCURRENTLY " : "",
							   text_of(created, "index")));
}

static int
last_batch(const Rollout *rollouts, int count)
{
	int last = 0;

	for (int i = 0; i < count; i++)
		foreach_row (step, rollouts[i].steps)
			last = Max(last, (int) number_of(step, "batch"));
	return last;
}

static void
print_files(const History *history, const Tool *tool)
{
	for (int i = 0; i < history->names.count; i++)
		print_result(psprintf("%s%s File: %s\n%s", i > 0 ? "\n" : "", tool->comment,
							  history->names.items[i], history->texts.items[i]));
}

int
migration_run(const Options *options)
{
	const Tool *tool = tool_for(options->format);
	const char *output = options->output;
	History history = {output && strcmp(output, "-") != 0 ? output : NULL, .now = time(NULL)};

	if (output != NULL && (pg_str_endswith(output, ".sql") || pg_str_endswith(output, ".rb") ||
						   pg_str_endswith(output, ".py")))
		fail_usage("--output needs a folder, in which migration names the files, not \"%s\"",
				   output);
	tool->read_history(&history, options->after);

	Server *server = cluster_gather(options).primary;
	Rollout *rollouts;
	int count = rollouts_plan(server, options, &rollouts);

	for (int batch = 1, last = last_batch(rollouts, count); batch <= last; batch++)
	{
		Migration migration = {0};

		for (int i = 0; i < count; i++)
			add_batch(server, &migration, &rollouts[i], batch);
		if (migration.up.count > 0)
			tool->add(&history, &migration);
	}
	if (count == 0)
		say("There is no index to build, so there is no migration.");
	else if (history.folder != NULL)
		create_files(history.folder, &history.names, &history.texts);
	else
		print_files(&history, tool);
	return EXIT_SUCCESS;
}
