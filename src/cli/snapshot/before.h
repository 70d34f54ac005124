/* Sets a snapshot's counters against those of an earlier one. */
#ifndef IDXADVISE_CLI_SNAPSHOT_BEFORE_H
#define IDXADVISE_CLI_SNAPSHOT_BEFORE_H

#include "cli/common/query.h"

extern char *workload_since(Server *server, const char *document, const char *before);

#endif
