/* Opens connections. */
#ifndef IDXADVISE_CLI_COMMON_CONNECT_H
#define IDXADVISE_CLI_COMMON_CONNECT_H

#include "cli/common/query.h"

extern Server *server_connect(const Options *options);
extern Server *server_open_replica(const Server *primary, const char *conninfo);
extern Server *server_open_again(const Server *server);
extern Server *server_open_database(const Server *server, const char *dbname);
extern PGconn *connect_again(const Server *server, const char *dbname);
extern bool is_standby(const Server *server);

#endif
