/* The settings that the client's statements run with. */
#ifndef IDXADVISE_CLI_SESSION_H
#define IDXADVISE_CLI_SESSION_H

#include "cli/server.h"

extern void session_start(Server *server);
extern char *session_begin_sql(const Server *server);
extern void session_require_own(Server *server, const char *command);
extern void session_keep_settings(Server *server);

#endif
