/* The advice as text for a terminal. */
#ifndef IDXADVISE_REPORT_TEXT_H
#define IDXADVISE_REPORT_TEXT_H

#include "report/overview.h"

extern List *needed_names(const Advice *advice, const char *schema);
extern List *report_lines(const Overview *overview);

#endif
