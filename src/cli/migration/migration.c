/*
 * The command "migration": writes one migration for each batch of the rollouts.
 *
 * The format first reads the directory, so that a mistake there shows before anything is
 * asked of the server.  All files are then made in memory, and written together or not at
 * all.
 */
#include "cli/client.h"

#include "common/string.h"

#include "cli/common/connect.h"
#include "cli/common/files.h"
#include "cli/common/messages.h"
#include "cli/migration/format.h"
#include "cli/migration/migration.h"
#include "cli/snapshot/adviser.h"

#define MIGRATION_FORMAT(format) &(format),
static const MigrationFormat *const formats[] = {
#include "cli/migration/formatlist.h"
};

/* The list for --help. */
const char *
migration_format_names(void)
{
	const char *list = psprintf("%s (the default)", formats[0]->name);

	for (size_t i = 1; i < lengthof(formats); i++)
		list =
			psprintf("%s%s%s", list, i + 1 < lengthof(formats) ? ", " : " or ", formats[i]->name);
	return list;
}

/* Returns the number of migrations.  Batch N of every index goes into migration N. */
static int
last_batch(const PlannedIndex *rollouts, int count)
{
	int last = 0;

	for (int i = 0; i < count; i++)
		foreach_row (step, rollouts[i].steps)
			last = Max(last, (int) number_of(step, "batch"));
	return last;
}

/* Prints the files one after another, each under a comment with its name. */
static void
print_files(const History *history, const MigrationFormat *format)
{
	for (int i = 0; i < history->names.count; i++)
		print_result(psprintf("%s%s File: %s\n%s", i > 0 ? "\n" : "", format->comment,
							  history->names.items[i], history->texts.items[i]));
}

int
migration_run(const Options *options)
{
	Words names = {0};

	for (size_t i = 0; i < lengthof(formats); i++)
		words_add(&names, formats[i]->name);

	const MigrationFormat *format = formats[choose_format("migration", &names, options->format)];
	const char *output = options->output;
	History history = {output && strcmp(output, "-") != 0 ? output : NULL, .now = time(NULL)};

	for (size_t i = 0; output != NULL && i < lengthof(formats); i++)
		if (pg_str_endswith(output, formats[i]->suffix))
			fail_usage("--output needs a directory, in which migration names the files, not \"%s\"",
					   output);
	format->read_history(&history, options->after);

	Cluster cluster = adviser_open(options);
	Server *server = cluster.primary;
	PlannedIndex *rollouts;
	int count = rollouts_plan(server, options, &rollouts);
	int batches = last_batch(rollouts, count);
	Migration *migrations = pg_malloc0(sizeof(Migration) * batches);

	if (count > 0 && server->library_release < RELEASE(1, 1))
		warn_that(hint_to_update(server),
				  "this release of the extension writes steps that look operators up on the search "
				  "path, so run the migration with only trusted schemas on it");
	if (count > 0 && server_release(server) < RELEASE(1, 1))
		warn_that(hint_to_update(server),
				  "this release of the extension writes steps that cannot be run again after a "
				  "failure, and a way down that waits for its locks without a limit");
	if (count > 0 && format->read_database != NULL && options->snapshot != NULL)
		warn_that("Add a dependency on each other app that owns one of the tables.",
				  "a snapshot does not say which migrations the database has run");
	else if (count > 0 && format->read_database != NULL)
		format->read_database(&history, cluster.host ? cluster.host : server, rollouts, count);
	for (int i = 0; i < count; i++)
		add_rollout(server, &rollouts[i], migrations);
	for (int i = 0; i < batches; i++)
		format->add(&history, &migrations[i]);
	if (count == 0)
		say("There is no index to build, so there is no migration.");
	else if (history.directory != NULL)
		create_files(history.directory, &history.names, &history.texts);
	else
		print_files(&history, format);
	return EXIT_SUCCESS;
}
