/* Another database's sizes, statistics and settings, which stand in for those of a small copy. */
#ifndef IDXADVISE_PROFILE_IMPORTED_H
#define IDXADVISE_PROFILE_IMPORTED_H

#include "store/profiles.h"

/* As the planner would estimate them in the source. */
typedef struct PlannerSize
{
	BlockNumber pages;
	double tuples;
	double visible;
} PlannerSize;

/* Of a table for which the largest of its shards stands in. */
typedef struct ShardCount
{
	int count;    /* of all copies of all of them; 0 for any other table */
	double scale; /* their pages together, to those of the largest */
} ShardCount;

extern void imported_refresh(void);
extern MemoryContext imported_memory(void);
extern void imported_add_shards(const RelationProfile *largest, ShardCount shards);
extern ShardCount imported_shards(Oid relid);
extern bool imported_are_used(void);
extern const ProfileSource *imported_source(void);
extern const char *imported_source_name(void);
extern List *imported_tables(void);
extern const RelationProfile *imported_profile(Oid relid);
extern const MeasuredKey *imported_key(Oid relid, const char *name, bool is_expression);
extern PlannerSize imported_size(Oid relid, const RelationProfile *profile);
extern Form_pg_class imported_class(Relation table);
extern HeapTuple imported_statistics(Oid relid, AttrNumber column, bool inherited,
									 bool for_planner);
extern void imported_apply_settings(void);

#endif
