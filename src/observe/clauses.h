/* Finds the conditions that threw a scan's rows away. */
#ifndef IDXADVISE_OBSERVE_CLAUSES_H
#define IDXADVISE_OBSERVE_CLAUSES_H

#include "observe/route.h"

extern void clauses_collect_own(SeenScan *seen, Route *route);
extern double clauses_collect_joined(SeenScan *seen, Route *route);

#endif
