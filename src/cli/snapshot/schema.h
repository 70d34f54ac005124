/* Creates a snapshot's schema in the private server. */
#ifndef IDXADVISE_CLI_SNAPSHOT_SCHEMA_H
#define IDXADVISE_CLI_SNAPSHOT_SCHEMA_H

#include "cli/common/query.h"

extern void schema_create(Server *copy, const PGresult *objects, Words *losses);

#endif
