/* Refuses a connection through a transaction pooler. */
#ifndef IDXADVISE_CLI_COMMON_POOLER_H
#define IDXADVISE_CLI_COMMON_POOLER_H

#include "cli/common/query.h"

extern void session_require_own(Server *server, const char *command);

#endif
