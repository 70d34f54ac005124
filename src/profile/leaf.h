/* LeafProfile: the size of a table or partition, and a sample of its rows. */
#ifndef IDXADVISE_PROFILE_LEAF_H
#define IDXADVISE_PROFILE_LEAF_H

#include "compat.h"

#include "lib/ilist.h"

#include "base/base.h"

#define SAMPLE_BUCKETS 64

typedef struct LeafSize
{
	double rows;
	double pages;
	double visible; /* the share of those pages that are all-visible */
} LeafSize;

/* All the rows of some pages, in the table's order. */
typedef struct Sample
{
	MemoryContext memory; /* holds the sample, and all that was measured on it */
	dlist_node link;      /* among its Profiles' samples, the latest used first */
	struct LeafProfile *leaf;
	int npages;
	bool whole; /* every page was read */
	int nrows;
	HeapTupleHeader *rows;
	TupleTableSlot *slot;        /* virtual, with the columns that the table had then */
	BlockNumber *pages;          /* of each row */
	List *tests[SAMPLE_BUCKETS]; /* of matches.c, by hash */
	List *orders;                /* of walk.c */
} Sample;

typedef struct LeafProfile
{
	Oid relid; /* the hash key */
	Oid root;  /* itself, or the partitioned table that it belongs to */
	LeafSize size;
	int sample_pages; /* that may be read of it */
	Sample *sample;   /* NULL until it is needed, and after it is evicted */
	struct Profiles *profiles;
} LeafProfile;

/* The leaves that one call for advice has met. */
typedef struct Profiles Profiles;

extern LeafSize leaf_size(Relation leaf);
extern Profiles *profiles_create(void);
extern LeafProfile *leaf_profile(Profiles *profiles, Relation leaf);
extern Sample *leaf_sample(LeafProfile *leaf, Relation relation);
extern void profiles_trim(Profiles *profiles);
extern bool relation_is_readable(Oid relid);
extern bool column_is_readable(Oid relid, AttrNumber column);
extern bool has_toasted_values(Relation table);

#endif
