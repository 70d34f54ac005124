/* Reads a host's schema, roles and profiles from its catalog. */
#ifndef IDXADVISE_CLI_CAPTURE_CATALOG_H
#define IDXADVISE_CLI_CAPTURE_CATALOG_H

#include "cli/common/query.h"

extern void catalog_capture(Server *host, bool no_values, StringInfo json, Words *gaps);

#endif
