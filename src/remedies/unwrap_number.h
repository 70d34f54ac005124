/* Takes casts and arithmetic off a number, and casts to text off a key. */
#ifndef IDXADVISE_REMEDIES_UNWRAP_NUMBER_H
#define IDXADVISE_REMEDIES_UNWRAP_NUMBER_H

#include "remedies/range.h"

extern Expr *unwrap_number(const Parsed *parsed, Expr *expression, Range *range);
extern Expr *unwrap_text(Expr *expression, Range *range);
extern void range_fit_integer(Range *range, Oid type);
extern bool number_of(Expr *expression, double *number);

#endif
