/*
 * Connects to the primary and its standbys, and merges their evidence.
 *
 * Each node records only its own statements.  One advice can serve them all only if one
 * store holds them all, so the standbys' evidence is imported into the primary's.
 */
#include "cli/client.h"

#include "cli/common/cluster.h"
#include "cli/common/extension.h"
#include "cli/common/messages.h"

#define IMPORT_SQL "SELECT " EXT "idx_advice_import($1::jsonb)"

/* Reaches every node before anything is changed on one. */
Cluster
cluster_open(Server *primary, const Options *options)
{
	Cluster cluster = {primary, options->replicas.count,
					   pg_malloc(sizeof(Server *) * options->replicas.count)};

	/* Proofs are run on a clone, whose evidence is imported. */
	if (!options->prove && !options->proved)
		warn_if_unwatched(cluster.primary);
	for (int i = 0; i < cluster.nreplicas; i++)
	{
		cluster.replicas[i] = server_open_replica(cluster.primary, options->replicas.items[i]);
		require_extension(cluster.replicas[i]);
		warn_if_unwatched(cluster.replicas[i]);
	}
	return cluster;
}

/* Returns how many records were new or newer. */
double
import_document(Server *server, const char *document)
{
	PGresult *result = try_query(server, IMPORT_SQL, document);

	if (failed_with(result, INSUFFICIENT_PRIVILEGE))
		hint_on_failure("Importing, which --replica does too, needs a superuser or a grant of "
						"EXECUTE on idx_advice_import.");
	if (failed_with(result, INVALID_TEXT_REPRESENTATION))
		hint_on_failure(NOT_AN_EXPORT);
	return strtod(PQgetvalue(required(server, result), 0, 0), NULL);
}

/* Afterwards the primary's store holds the evidence of all nodes. */
Cluster
cluster_gather(Server *primary, const Options *options)
{
	Cluster cluster = cluster_open(primary, options);

	for (int i = 0; i < cluster.nreplicas; i++)
		import_document(cluster.primary, query_text(cluster.replicas[i], EXPORT_SQL));
	return cluster;
}
