/* Evaluates an expression on the rows of a sample. */
#ifndef IDXADVISE_PROFILE_EVALUATE_H
#define IDXADVISE_PROFILE_EVALUATE_H

#include "profile/leaf.h"

/* An expression's value on each row of a sample. */
typedef struct SampleValues
{
	Datum *values;
	bool *nulls;
	bool *known; /* false where it was not evaluated */
	int nknown;
} SampleValues;

extern bool can_evaluate(const LeafProfile *leaf, Node *expression);
extern SampleValues sample_evaluate(const Sample *sample, Expr *expression);

#endif
