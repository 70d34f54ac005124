/* The commands "export" and "import", which carry evidence to and from files. */
#include "cli/client.h"

#include <unistd.h>

#include "cli/common/cluster.h"
#include "cli/common/extension.h"
#include "cli/common/files.h"
#include "cli/common/messages.h"
#include "cli/common/text.h"
#include "cli/transfer/transfer.h"

/* A record that both documents hold has one id, so an import counts it once. */
#define CONCATENATE_SQL                                                                            \
	"SELECT $1::jsonb || (SELECT jsonb_object_agg(key, coalesce($1::jsonb -> key, '[]') || value)" \
	" FROM jsonb_each($2::jsonb) WHERE key IN ('records', 'at_risk'))"

int
export_run(const Options *options)
{
	Cluster cluster = cluster_open(server_open(options), options);
	const char *document = query_text(cluster.primary, EXPORT_SQL);

	for (int i = 0; i < cluster.nreplicas; i++)
	{
		const char *more = query_text(cluster.replicas[i], EXPORT_SQL);

		document = query_text(cluster.primary, CONCATENATE_SQL, document, more);
	}
	write_result(options->output, json_without_controls(document));
	return EXIT_SUCCESS;
}

static const char *
name_of(const char *path)
{
	return strcmp(path, "-") == 0 ? "standard input" : psprintf("\"%s\"", path);
}

static const char *
read_document(const char *path)
{
	bool piped = strcmp(path, "-") == 0;

	/* Most other commands take a database here. */
	if (!piped && access(path, F_OK) != 0)
		hint_on_failure("The arguments of import are files. Name the database with -d.");

	const char *document = read_text(piped ? NULL : path);

	if (document[strspn(document, " \t\r\n")] == '\0')
		fail(NOT_AN_EXPORT, "%s is empty", name_of(path));
	return document;
}

/*
 * Reads before it connects.  In a pipe, export has then finished with its password prompt, and
 * without a terminal ours cannot take the evidence for the answer.
 */
int
import_run(const Options *options)
{
	Words paths = options->operands;

	if (paths.count == 0 && isatty(STDIN_FILENO))
		fail_usage("import needs a file, or evidence on standard input");
	if (paths.count == 0)
		words_add(&paths, "-");

	const char **documents = pg_malloc(sizeof(char *) * paths.count);

	for (int i = 0; i < paths.count; i++)
		documents[i] = read_document(paths.items[i]);

	Server *server = server_open(options);

	for (int i = 0; i < paths.count; i++)
	{
		server->label = psprintf("could not import %s: ", name_of(paths.items[i]));

		double taken = import_document(server, documents[i]);

		print_result(psprintf("Imported %s from %s.\n",
							  counted(taken, "new or newer record", "new or newer records"),
							  visible(name_of(paths.items[i]))));
	}
	return EXIT_SUCCESS;
}
