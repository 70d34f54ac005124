/* How far an index build has come. */
#ifndef IDXADVISE_CLI_APPLY_PROGRESS_H
#define IDXADVISE_CLI_APPLY_PROGRESS_H

#include "cli/common/query.h"

typedef struct Progress
{
	Server *monitor; /* not the connection that builds */
	const char *pid; /* of the one that does */
	const char *last_phase;
} Progress;

extern void progress_show(void *argument);

#endif
