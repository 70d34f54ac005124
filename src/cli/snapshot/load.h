/* Turns a snapshot into a database of the private server, ready to advise. */
#ifndef IDXADVISE_CLI_SNAPSHOT_LOAD_H
#define IDXADVISE_CLI_SNAPSHOT_LOAD_H

#include "cli/common/query.h"

extern Server *snapshot_load(const char *document, const char *before, const char *label);

#endif
