/* The command "capture", which takes a snapshot of a database that has nothing of ours. */
#ifndef IDXADVISE_CLI_CAPTURE_CAPTURE_H
#define IDXADVISE_CLI_CAPTURE_CAPTURE_H

#include "cli/common/query.h"

/* Raised only when an older client would misread a snapshot.  New keys need no new number. */
#define SNAPSHOT_FORMAT 1

#define NO_WORKLOAD_HINT                                                                           \
	"To advise without the extension, enable pg_stat_statements, or give a log with --log."

extern char *capture_snapshot(Server *host, const Options *options, Words *gaps);
extern int capture_run(const Options *options);

#endif
