/* What a table and its indexes lack in upkeep, and what that would give back. */
#ifndef IDXADVISE_PROFILE_HEALTH_H
#define IDXADVISE_PROFILE_HEALTH_H

#include "profile/leaf.h"

/* A B-tree that is several times the size of its entries. */
typedef struct BloatedIndex
{
	Oid indexid;
	double pages;
	double packed_pages;
} BloatedIndex;

typedef struct LeafHealth
{
	Oid relid;
	LeafProfile *profile;   /* its size has the rows and the visible share that are true now */
	double visible;         /* that share */
	double planner_visible; /* the same, as the planner believes it */
	double dead_rows;
	bool held_back;      /* some snapshot still sees many of those, so they cannot go */
	double kept_pages;   /* once VACUUM has cut off its empty end */
	double packed_pages; /* once it is rewritten */
	bool has_toast;
	double changed_rows; /* since it was analyzed */
	bool stale;
	bool lacks_statistics; /* on some column */
	List *unanalyzed;      /* OIDs of its expression indexes that have no statistics */
	List *bloated_indexes;
} LeafHealth;

/* A table as a statement names it. */
typedef struct TableHealth
{
	Oid relid;
	bool parent_lacks_statistics; /* autovacuum analyzes only the partitions or children */
	List *leaves;                 /* LeafHealth */
} TableHealth;

extern TableHealth *table_health(Profiles *profiles, Oid relid);
extern const char *horizon_holder(void);

#endif
