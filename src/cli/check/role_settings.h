/* The settings that check gives a role for a while. */
#ifndef IDXADVISE_CLI_CHECK_ROLE_SETTINGS_H
#define IDXADVISE_CLI_CHECK_ROLE_SETTINGS_H

#include "cli/common/query.h"

extern void role_settings_change(Server *server, const char *role);
extern bool role_settings_restore(void);

#endif
