/* Reads from a finished plan what each probed scan was asked, and what it threw away. */
#ifndef IDXADVISE_OBSERVE_WASTE_H
#define IDXADVISE_OBSERVE_WASTE_H

#include "observe/seen.h"

extern void waste_collect(Execution *execution, const Observation *observation);

#endif
