/* "migration": turns the rollouts into one migration a batch, each with its way back. */
#include "cli/client.h"

#include "common/string.h"

#include "cli/evidence.h"
#include "cli/files.h"
#include "cli/messages.h"
#include "cli/migration.h"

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
	int batches = last_batch(rollouts, count);
	Migration *migrations = pg_malloc0(sizeof(Migration) * batches);

	if (count > 0 && server->library_release < RELEASE(1, 1))
		warn_that(hint_to_update(server),
				  "this release of the extension writes steps that look operators up on the search "
				  "path, so run the migration with only trusted schemas on it");
	if (count > 0 && tool->read_database != NULL)
		tool->read_database(&history, server, rollouts, count);
	for (int i = 0; i < count; i++)
		add_rollout(server, &rollouts[i], migrations);
	for (int i = 0; i < batches; i++)
		tool->add(&history, &migrations[i]);
	if (count == 0)
		say("There is no index to build, so there is no migration.");
	else if (history.folder != NULL)
		create_files(history.folder, &history.names, &history.texts);
	else
		print_files(&history, tool);
	return EXIT_SUCCESS;
}
