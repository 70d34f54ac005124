/* What the client checks of a snapshot before a server sees it. */
#ifndef IDXADVISE_CLI_SNAPSHOT_VET_H
#define IDXADVISE_CLI_SNAPSHOT_VET_H

#include "cli/common/spans.h"

extern char *snapshot_problem(Span document);
extern bool only_defines(Span sql);

#endif
