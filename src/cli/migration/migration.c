/*
 * The command "migration": writes the rollouts as migrations of one of the formats.
 *
 * The format first reads the directory, so that a mistake there shows before anything is
 * asked of the server.  All files are then made in memory, and written together or not at
 * all.
 */
#include "cli/client.h"

#include "common/string.h"

#include "cli/common/advice.h"
#include "cli/common/extension.h"
#include "cli/common/files.h"
#include "cli/common/messages.h"
#include "cli/common/text.h"
#include "cli/migration/format.h"
#include "cli/migration/migration.h"
#include "cli/snapshot/adviser.h"

#define NAMES_PER_LINE 4

#define FOR_TENANTS                                                                                \
	"Run it with each tenant's search_path, except where the table differs or has such an index."

#define MIGRATION_FORMAT(format) &(format),
static const MigrationFormat *const formats[] = {
#include "cli/migration/formatlist.h"
};

/* The list for --help, indented like its descriptions. */
const char *
migration_format_names(void)
{
	const char *list = psprintf("%s (the default)", formats[0]->name);

	for (size_t i = 1; i < lengthof(formats); i++)
		list = psprintf("%s%s%s%s", list, i + 1 < lengthof(formats) ? "," : " or",
						i % NAMES_PER_LINE == 0 ? "\n                           " : " ",
						formats[i]->name);
	return list;
}

/* Batch N of every index goes into migration N, unless each step needs its own. */
static int
count_migrations(const MigrationFormat *format, const PlannedIndex *rollouts, int count)
{
	int last = 0;

	for (int i = 0; i < count; i++)
		foreach_row (step, rollouts[i].steps)
			last = format->one_statement ? last + 1 : Max(last, (int) number_of(step, "batch"));
	return last;
}

/* Says what keeps the tool's next generated migration from dropping the index, and notes it. */
static void
tell_model_line(const MigrationFormat *format, const PlannedIndex *rollout, Migration *migration)
{
	IndexForm index;
	const char *line =
		index_form_read(rollout->ddl, &index) ? format->model_line(&index) : visible(rollout->ddl);

	if (line == NULL)
		return;
	line = psprintf("In the model of %s, declare: %s", visible(rollout->table), line);
	say("%s", line);
	words_add(&migration->notes, psprintf("  %s", line));
}

/* Such tools have a mode that splits a file at every semicolon, even in a comment. */
static void
drop_semicolons(Words *notes)
{
	for (int i = 0; i < notes->count; i++)
		notes->items[i] = replaced(notes->items[i], ";", ",");
}

/* Makes all the files, in memory. */
static void
add_migrations(History *history, const MigrationFormat *format, Server *server,
			   const PlannedIndex *rollouts, int count)
{
	int total = count_migrations(format, rollouts, count);
	Migration *migrations = pg_malloc0(sizeof(Migration) * total);
	Migration *first = migrations; /* of the index in hand */

	for (const PlannedIndex *rollout = rollouts; rollout < rollouts + count; rollout++)
	{
		(format->one_statement ? add_steps_singly : add_rollout)(server, rollout, first);
		if (rollout->for_tenants)
		{
			warn_that(FOR_TENANTS, "the migration for %s names no schema", rollout->title);
			words_add(&first->notes, "  " FOR_TENANTS);
		}
		if (format->model_line != NULL)
			tell_model_line(format, rollout, first);
		first += format->one_statement ? PQntuples(rollout->steps) : 0;
	}
	for (int i = 0; i < total; i++)
	{
		if (format->one_statement)
			drop_semicolons(&migrations[i].notes);
		format->add(history, &migrations[i]);
	}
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
	const char *document = advice_document(server, options, false);
	PlannedIndex *rollouts;
	int count = rollouts_of(server, options, document, false, &rollouts);

	mention_remedies(server, document, NULL);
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
	add_migrations(&history, format, server, rollouts, count);
	if (count == 0)
		say("There is no index to build, so there is no migration.");
	else if (history.directory != NULL)
		create_files(history.directory, &history.names, &history.texts);
	else
		print_files(&history, format);
	return EXIT_SUCCESS;
}
