/* Keeps what it takes to plan an execution again. */
#ifndef IDXADVISE_OBSERVE_EXAMPLE_H
#define IDXADVISE_OBSERVE_EXAMPLE_H

#include "observe/seen.h"

/* Text and parameters.  A longer statement is advised from its scans alone. */
#define MAX_EXAMPLE_BYTES (32 * 1024)

extern uint64 example_values_hash(Execution *execution);
extern Example *describe_example(Execution *execution, int nsettings, Setting *settings);
extern int describe_settings(const Execution *execution, Setting **settings);

#endif
