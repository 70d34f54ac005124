/* Opens connections, and checks the extension on them. */
#ifndef IDXADVISE_CLI_COMMON_CONNECT_H
#define IDXADVISE_CLI_COMMON_CONNECT_H

#include "cli/common/query.h"

extern Server *server_connect(const Options *options);
extern bool has_extension(Server *server);
extern void require_extension(Server *server);
extern Server *server_open(const Options *options);
extern Server *server_open_replica(const Server *primary, const char *conninfo);
extern Server *server_open_again(const Server *server);
extern Server *server_open_database(const Server *server, const char *dbname);
extern PGconn *connect_again(const Server *server, const char *dbname);
extern bool is_standby(const Server *server);
extern const char *hint_to_update(const Server *server);
extern void warn_if_unwatched(Server *server);

#endif
