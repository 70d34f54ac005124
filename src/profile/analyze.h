/* Analyzes an expression on a table's sample. */
#ifndef IDXADVISE_PROFILE_ANALYZE_H
#define IDXADVISE_PROFILE_ANALYZE_H

#include "profile/leaf.h"

extern HeapTuple expression_statistics(LeafProfile *leaf, Relation relation, Expr *expression);

#endif
