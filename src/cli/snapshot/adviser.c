/*
 * Finds the server that advises: the user's own, or a private one with a snapshot.
 *
 * Either way the extension does the advising, so "report", "migration" and "apply" ask it the same
 * questions.
 */
#include "cli/client.h"

#include "cli/capture/capture.h"
#include "cli/common/extension.h"
#include "cli/common/files.h"
#include "cli/common/messages.h"
#include "cli/snapshot/adviser.h"
#include "cli/snapshot/load.h"
#include "cli/snapshot/private_server.h"
#include "cli/snapshot/vet.h"

/* A snapshot has no rows to measure, and the undated counters of one node. */
static void
refuse_what_needs_the_extension(const Options *options, int code)
{
	const char *option = options->prove            ? "--prove"
						 : options->proved         ? "--proved"
						 : options->since          ? "--since"
						 : options->drop_replaced  ? "--drop-replaced"
						 : options->replicas.count ? "--replica"
												   : NULL;

	if (option != NULL)
		exit_with(
			code, psprintf("%s needs the extension in the database itself", option),
			"Advice from a snapshot or a log is made on a copy that has no rows and no dates.");
}

/* Returns NULL for no path. */
static const char *
read_snapshot(const char *path)
{
	const char *document = path ? read_text(strcmp(path, "-") == 0 ? NULL : path) : NULL;
	const char *problem = document ? snapshot_problem(text_span(document)) : NULL;

	if (problem != NULL)
		fail("Give what \"" PROGRAM " capture\" wrote.", "could not load \"%s\": %s", path,
			 problem);
	return document;
}

static Cluster
open_file(const Options *options, const char *before)
{
	if (options->dbname || options->host || options->port || options->username ||
		options->logs.count > 0)
		fail_usage("--snapshot takes the place of a connection and of --log");
	refuse_what_needs_the_extension(options, EXIT_USAGE);

	const char *document = read_snapshot(options->snapshot);
	const char *label = psprintf("could not load \"%s\": ", options->snapshot);

	private_server_start(options->program);
	return (Cluster){snapshot_load(document, before, label), .from_snapshot = true};
}

Cluster
adviser_open(const Options *options)
{
	const char *before = read_snapshot(options->before);

	if (options->snapshot != NULL)
		return open_file(options, before);

	Server *server = server_connect(options);
	Words gaps = {0};

	if (options->logs.count > 0 || before != NULL || !has_extension(server))
	{
		const char *document = capture_snapshot(server, options, &gaps);

		if (document != NULL)
		{
			refuse_what_needs_the_extension(options, EXIT_TROUBLE);
			private_server_start(options->program);
			return (Cluster){snapshot_load(document, before, "could not load the snapshot: "),
							 .from_snapshot = true, .host = server};
		}
		if (before != NULL)
			fail(NULL, "--before needs the host's counters, but %s", gaps.items[0]);
		hint_on_failure(NO_WORKLOAD_HINT);
	}
	require_extension(server);
	return cluster_gather(server, options);
}
