/* Evidence on the move: export, import, and the merging of standbys' into the primary's. */
#include "cli/client.h"

#include <unistd.h>

#include "cli/evidence.h"
#include "cli/files.h"
#include "cli/messages.h"
#include "cli/text.h"

#define EXPORT_SQL "SELECT " EXT "idx_advice_export($1::text)"
#define IMPORT_SQL "SELECT " EXT "idx_advice_import($1::jsonb, $2::text)"

/* A record that both documents hold has one id, so an import counts it once. */
#define CONCATENATE_SQL                                                                            \
	"SELECT jsonb_set($1::jsonb, '{records}',"                                                     \
	" ($1::jsonb -> 'records') || ($2::jsonb -> 'records'))"

/* Reaches every node before anything is changed on one. */
static Cluster
cluster_open(const Options *options)
{
	Cluster cluster = {server_open(options), options->replicas.count,
					   pg_malloc(sizeof(Server *) * options->replicas.count)};

	if (options->evidence_database == NULL)
		warn_if_unwatched(cluster.primary);
	for (int i = 0; i < cluster.nreplicas; i++)
		cluster.replicas[i] = server_open_replica(cluster.primary, options->replicas.items[i]);
	return cluster;
}

/* Afterwards the primary's store holds the evidence of all nodes. */
Cluster
cluster_gather(const Options *options)
{
	Cluster cluster = cluster_open(options);

	for (int i = 0; i < cluster.nreplicas; i++)
		query(cluster.primary, IMPORT_SQL, query_text(cluster.replicas[i], EXPORT_SQL, NULL), NULL);
	return cluster;
}

int
export_run(const Options *options)
{
	Cluster cluster = cluster_open(options);
	const char *document = query_text(cluster.primary, EXPORT_SQL, options->evidence_database);

	for (int i = 0; i < cluster.nreplicas; i++)
	{
		const char *more = query_text(cluster.replicas[i], EXPORT_SQL, options->evidence_database);

		document = query_text(cluster.primary, CONCATENATE_SQL, document, more);
	}
	write_result(options->output, json_without_controls(document));
	return EXIT_SUCCESS;
}

static void
import_file(Server *server, const char *path, const char *database)
{
	bool piped = strcmp(path, "-") == 0;
	const char *name = piped ? "standard input" : psprintf("\"%s\"", path);
	const char *document = read_text(piped ? NULL : path);

	if (document[strspn(document, " \t\r\n")] == '\0')
		fail("Give what \"" PROGRAM " export\" wrote.", "%s is empty", name);
	server->label = psprintf("could not import %s: ", name);

	double taken = strtod(query_text(server, IMPORT_SQL, document, database), NULL);

	print_result(psprintf("Imported %s from %s.\n",
						  counted(taken, "new or newer record", "new or newer records"),
						  visible(name)));
}

int
import_run(const Options *options)
{
	Words paths = options->operands;

	if (paths.count == 0 && isatty(STDIN_FILENO))
		fail_usage("import needs a file, or evidence on standard input");
	if (paths.count == 0)
		words_add(&paths, "-");

	Server *server = server_open(options);

	for (int i = 0; i < paths.count; i++)
		import_file(server, paths.items[i], options->evidence_database);
	return EXIT_SUCCESS;
}
