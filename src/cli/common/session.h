/* The settings that outlast the client's transactions. */
#ifndef IDXADVISE_CLI_COMMON_SESSION_H
#define IDXADVISE_CLI_COMMON_SESSION_H

#include "cli/common/query.h"

extern void session_start(Server *server);
extern int backend_pid(Server *server);
extern bool session_is_direct(Server *server);
extern void session_allow_idling(Server *server);
extern void session_keep_settings(Server *server);

#endif
