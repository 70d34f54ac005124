/* Range: bounds on an expression, as SQL, and the bounds on its column that follow from them. */
#ifndef IDXADVISE_REMEDIES_RANGE_H
#define IDXADVISE_REMEDIES_RANGE_H

#include "remedies/terms.h"

typedef struct Bound
{
	const char *sql; /* NULL if there is none */
	bool strict;
	bool compound; /* it needs parentheses before a cast or a product */
} Bound;

/* Every value that passed the first condition lies within the bounds, at every step. */
typedef struct Range
{
	Bound low;
	Bound high;
	Oid type;     /* of the bounds */
	bool exact;   /* and no other value does */
	bool literal; /* they come of finite constants alone */
	double least; /* if literal and as first written: of the numbers, or of intervals' months */
	double most;
	bool whole;  /* those numbers have no fractions */
	bool scaled; /* they have been multiplied or divided */
	bool as_written;
	const char *unless; /* the bounds need not hold then: see assumed_value() */
} Range;

extern void range_wrap(Range *range, const char *before, const char *after);
extern void range_cast(Range *range, Oid type);
extern void range_loosen(Range *range);
extern void range_flip(Range *range, const char *minuend);
extern void bound_set(Bound *bound, bool strict, const char *sql);
extern const char *bound_operand(const Bound *bound);
extern bool range_is_point(const Range *range);

#endif
