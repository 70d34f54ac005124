/* The other apps that a Django migration depends on. */
#ifndef IDXADVISE_CLI_MIGRATION_APPS_H
#define IDXADVISE_CLI_MIGRATION_APPS_H

#include "cli/migration.h"

extern void read_django_apps(History *history, Server *server, const Rollout *rollouts, int count);

#endif
