/* Finds the order in which a scan's rows were wanted, and how many of them. */
#ifndef IDXADVISE_OBSERVE_ORDER_H
#define IDXADVISE_OBSERVE_ORDER_H

#include "observe/route.h"

extern double order_collect(SeenScan *seen, Route *route);

#endif
