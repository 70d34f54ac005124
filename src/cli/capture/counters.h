/* Reads a host's pg_stat_statements. */
#ifndef IDXADVISE_CLI_CAPTURE_COUNTERS_H
#define IDXADVISE_CLI_CAPTURE_COUNTERS_H

#include "cli/common/query.h"

extern bool counters_capture(Server *host, bool no_values, StringInfo entries, Words *gaps);

#endif
