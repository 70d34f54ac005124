/* A throwaway server, from the installation that the client is part of. */
#ifndef IDXADVISE_CLI_SNAPSHOT_PRIVATE_SERVER_H
#define IDXADVISE_CLI_SNAPSHOT_PRIVATE_SERVER_H

#include "cli/common/query.h"

#define PRIVATE_SUPERUSER "idxadvise_superuser"

extern void private_server_start(const char *program);
extern Server *private_server_connect(const char *role, const char *database);

#endif
