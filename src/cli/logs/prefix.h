/* Finds the database and the role in the prefix of a log's line. */
#ifndef IDXADVISE_CLI_LOGS_PREFIX_H
#define IDXADVISE_CLI_LOGS_PREFIX_H

#include "cli/logs/message.h"

#define MAX_PREFIX_BYTES 1024

extern void prefix_read(const char *format, Span prefix, const char *database, LogMessage *message);

#endif
