/* Finds the server that advises: the user's own, or a private one with a snapshot. */
#ifndef IDXADVISE_CLI_SNAPSHOT_ADVISER_H
#define IDXADVISE_CLI_SNAPSHOT_ADVISER_H

#include "cli/common/cluster.h"

extern Cluster adviser_open(const Options *options);

#endif
