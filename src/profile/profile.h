/* What the catalog and the statistics say about a table and its keys. */
#ifndef IDXADVISE_PROFILE_PROFILE_H
#define IDXADVISE_PROFILE_PROFILE_H

#include "compat.h"

#include "nodes/pathnodes.h"

#include "profile/statistics.h"
#include "search/workload.h"

typedef struct KeyProfile
{
	const char *name;
	bool is_expression;
	bool has_statistics;
	bool sampled;         /* an expression has been tried on the sample */
	HeapTuple statistics; /* of such an expression, for the planner */
	Oid statistics_type;  /* of their values */
	bool runs_measured;
	bool inspected;      /* for values that would fail a build */
	double widest;       /* of its stored values, where any can be wide */
	const char *failure; /* the error that it raises on some row */
	KeyStats stats;
} KeyProfile;

/* Reading so few pages takes no longer than walking an index, and the planner knows it. */
#define SMALL_TABLE_PAGES 8

/* Some of a table's partitions, added up. */
typedef struct LeafGroup
{
	int count;
	double pages;
} LeafGroup;

/* One tenant's copy of a table. */
typedef struct Tenant
{
	Oid relid;
	const char *schema;
	double pages;
	struct IndexSet *indexes; /* see advise/tenants.c */
} Tenant;

typedef struct TableProfile
{
	Oid relid;
	Oid owner;
	Oid sample;       /* the table itself, or the largest in its family */
	bool partitioned; /* or a hypertable */
	bool misleads;    /* statistics that are stale or missing misjudge a recorded qual */
	List *leaves;
	List *tenants;   /* NIL unless it stands for the tables of several */
	List *drifted;   /* the OIDs of the other tenants' tables of its name */
	LeafGroup small; /* those of at most SMALL_TABLE_PAGES */
	LeafGroup large;
	List *keys;
	struct Neighbours *neighbours; /* by column; see runs.c */
	int nneighbours;
	Profiles *profiles; /* which hold its samples; NULL if it is not to be sampled */
	Table search;
} TableProfile;

extern Oid table_named(const char *schema, const char *name);
extern Oid table_index_named(Oid relid, const char *name);
extern List *replaced_indexes(const IndexDef *index, Oid relid, const IndexDef *existing,
							  int count);
extern TableProfile *profile_of_table(Oid relid);
extern TableProfile *profile_of_family(Oid root);
extern KeyProfile *profile_attach_key(TableProfile *table, Key *key, Oid type);
extern KeyProfile *profile_attach_expression(TableProfile *table, Key *key, Expr *expression);
extern KeyProfile *profile_find_key(const TableProfile *table, const Key *key);
extern void profile_attach_index(TableProfile *table, IndexDef *index);
extern bool table_is_readable(const TableProfile *table);
extern bool may_estimate(const TableProfile *table, Node *condition);

#endif
