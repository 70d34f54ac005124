/* Evidence on the move: between files, standbys and the primary. */
#ifndef IDXADVISE_CLI_EVIDENCE_H
#define IDXADVISE_CLI_EVIDENCE_H

#include "cli/server.h"

/* The advice within the limits of --max-indexes and --max-size, given as $1 and $2. */
#define LIMITS "($1::pg_catalog.int4, $2::pg_catalog.text)"

typedef struct Cluster
{
	Server *primary;
	int nreplicas;
	Server **replicas;
} Cluster;

extern Cluster cluster_gather(const Options *options);

#endif
