/* The primary and the standbys that --replica names. */
#ifndef IDXADVISE_CLI_COMMON_CLUSTER_H
#define IDXADVISE_CLI_COMMON_CLUSTER_H

#include "cli/common/query.h"

#define EXPORT_SQL "SELECT " EXT "idx_advice_export()"
#define NOT_AN_EXPORT "Give what \"" PROGRAM " export\" wrote."

/* The advice within the limits of --max-indexes and --max-size, given as $1 and $2. */
#define LIMITS "($1::pg_catalog.int4, $2::pg_catalog.text)"

typedef struct Cluster
{
	Server *primary;
	int nreplicas;
	Server **replicas;
	bool from_snapshot; /* the primary is a private copy, without rows */
	Server *host;       /* what that is a copy of, if we are connected to it */
} Cluster;

extern Cluster cluster_open(Server *primary, const Options *options);
extern Cluster cluster_gather(Server *primary, const Options *options);
extern double import_document(Server *server, const char *document);

#endif
