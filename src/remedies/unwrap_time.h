/* Takes casts, date_trunc, time zones and intervals off a date or a timestamp. */
#ifndef IDXADVISE_REMEDIES_UNWRAP_TIME_H
#define IDXADVISE_REMEDIES_UNWRAP_TIME_H

#include "remedies/range.h"

extern Expr *unwrap_time(const Parsed *parsed, Expr *expression, Range *range);

#endif
