/* How a walk through an index, in its order, meets the rows of a table. */
#ifndef IDXADVISE_PROFILE_WALK_H
#define IDXADVISE_PROFILE_WALK_H

#include "profile/matches.h"

/* One key of the order in which an index is walked. */
typedef struct WalkKey
{
	Expr *expression;
	Oid op; /* "less than" for the direction of the walk */
	Oid collation;
	bool nulls_first;
} WalkKey;

/* A sample's rows in some order. */
typedef struct SampleOrder SampleOrder;

extern const SampleOrder *sample_order(LeafProfile *leaf, Relation relation, const WalkKey *keys,
									   int nkeys);
extern double share_walked_to(const SampleOrder *order, const Matches *bounds,
							  const Matches *passing, double wanted_share, int tie_keys);
extern double page_changes_per_row(const SampleOrder *order, const Matches *fetched, double share);

#endif
