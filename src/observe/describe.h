/* Gives an execution names, so that it stands alone. */
#ifndef IDXADVISE_OBSERVE_DESCRIBE_H
#define IDXADVISE_OBSERVE_DESCRIBE_H

#include "observe/seen.h"

extern Statement *describe_statement(Execution *execution);

#endif
