/* The extension on a server: whether it is there, its release, and whom it watches. */
#ifndef IDXADVISE_CLI_COMMON_EXTENSION_H
#define IDXADVISE_CLI_COMMON_EXTENSION_H

#include "cli/common/connect.h"

extern bool has_extension(Server *server);
extern void require_extension(Server *server);
extern Server *server_open(const Options *options);
extern const char *hint_to_update(const Server *server);
extern void warn_if_unwatched(Server *server);

#endif
