/*
 * The command "capture", which takes a snapshot of a database that has nothing of ours.
 *
 * It only reads: the catalog, the statistics, and logs that the user has downloaded.
 * docs/snapshot-format.md describes the result.
 */
#include "cli/client.h"

#include <fcntl.h>
#include <unistd.h>

#include "cli/capture/capture.h"
#include "cli/capture/catalog.h"
#include "cli/capture/counters.h"
#include "cli/common/connect.h"
#include "cli/common/files.h"
#include "cli/common/json.h"
#include "cli/common/messages.h"
#include "cli/common/text.h"
#include "cli/logs/logs.h"

#define OLDEST_HOST 13

static void
read_logs(Server *host, const Options *options, StringInfo entries)
{
	LoggedWorkload workload = {PQdb(host->connection), query_text(host, "SHOW log_line_prefix"),
							   options->no_values};

	for (int i = 0; i < options->logs.count; i++)
	{
		const char *path = options->logs.items[i];
		int descriptor = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY);

		if (descriptor < 0)
			fail(NULL, "could not read \"%s\": %m", path);

		int64 used = workload.entries[ENTRY_USED];
		const char *problem = log_read(descriptor, &workload);

		if (problem != NULL)
			fail(NULL, "could not read \"%s\": %s", path, problem);
		if (workload.entries[ENTRY_USED] == used)
			warn_that("A log needs entries of auto_explain or log_min_duration_statement, in "
					  "English, as the server wrote them and not as a spreadsheet saves them. A "
					  "pasted plan needs its statement before it.",
					  "\"%s\" has no statement of database \"%s\" that can be used", path,
					  workload.database);
	}
	say("%s", logs_summary(&workload));
	if (workload.entries[ENTRY_USED] == 0 && entries->len == 0)
		fail(NO_WORKLOAD_HINT, "there is no statement to advise on");
	if (workload.unplaced > 0)
		say("The log names no database for %s of those used; \"%s\" is assumed.",
			figure_text((double) workload.unplaced), workload.database);
	workload_write(&workload, entries);
	workload_free(&workload);
}

/*
 * Returns the snapshot, or NULL if there is neither a log nor pg_stat_statements.  The gaps say
 * what the login could not get, and are part of the snapshot too.
 */
char *
capture_snapshot(Server *host, const Options *options, Words *gaps)
{
	StringInfoData entries;
	StringInfoData json;

	if (PQserverVersion(host->connection) < OLDEST_HOST * 10000)
		fail(NULL, "a snapshot needs a server of PostgreSQL %d or later, not %s", OLDEST_HOST,
			 PQparameterStatus(host->connection, "server_version"));
	initStringInfo(&entries);
	if (!counters_capture(host, options->no_values, &entries, gaps) && options->logs.count == 0)
		return NULL;
	if (options->logs.count > 0)
		read_logs(host, options, &entries);

	initStringInfo(&json);
	appendStringInfo(&json, "{\"snapshot\": %d, \"values\": %s", SNAPSHOT_FORMAT,
					 as_bool(!options->no_values));
	catalog_capture(host, options->no_values, &json, gaps);
	appendStringInfo(&json, ",\n\"workload\": [%s],\n\"gaps\": [", entries.data);
	for (int i = 0; i < gaps->count; i++)
	{
		appendStringInfoString(&json, i > 0 ? ", " : "");
		json_put_string(&json, text_span(gaps->items[i]));
	}
	appendStringInfoString(&json, "]}");
	return json.data;
}

int
capture_run(const Options *options)
{
	Server *host = server_connect(options);
	Words gaps = {0};
	const char *snapshot = capture_snapshot(host, options, &gaps);

	if (snapshot == NULL)
		fail(NO_WORKLOAD_HINT, "there is no workload to capture, since %s", gaps.items[0]);
	for (int i = 0; i < gaps.count; i++)
		warn_that(NULL, "%s", gaps.items[i]);
	write_result(options->output, json_without_controls(snapshot));
	say(options->no_values
			? "The snapshot holds no values from statistics or statements. Its schema keeps "
			  "every constant in the definitions of views, functions, indexes and the like."
			: "The snapshot holds values from the tables' statistics and from statements. To leave "
			  "them out, add --no-values.");
	return EXIT_SUCCESS;
}
