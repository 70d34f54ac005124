/* Running totals of size and gain, which show where to stop. */
#ifndef IDXADVISE_REPORT_RUNNING_H
#define IDXADVISE_REPORT_RUNNING_H

#include "compat.h"

extern void add_running_totals(const List *indexes, const List *left_out);

#endif
