/* How many rows of a table pass some quals, and on how many pages they lie. */
#ifndef IDXADVISE_PROFILE_MATCHES_H
#define IDXADVISE_PROFILE_MATCHES_H

#include "profile/leaf.h"

/* A bit for each row of a sample. */
typedef uint64 *RowBits;

static inline bool
row_bit(const uint64 *bits, int row)
{
	return (bits[row / 64] >> row % 64 & 1) != 0;
}

typedef struct Matches
{
	double share;         /* of the table's rows, that pass the quals that could be evaluated */
	double other_share;   /* of those, that the statistics expect to pass the other quals */
	double pages_per_row; /* 1 if no two of those rows share a page */
	const Sample *sample; /* NULL if the table has none */
	RowBits rows;         /* those of the sample that pass */
	int hits;             /* how many they are */
} Matches;

extern Matches leaf_matches(LeafProfile *leaf, Relation relation, List *quals);

#endif
