/* The sizes, statistics and planner settings of a database, in the form in which they travel. */
#ifndef IDXADVISE_STORE_PROFILES_H
#define IDXADVISE_STORE_PROFILES_H

#include "compat.h"

#include "utils/jsonb.h"

#include "evidence/record.h"

/* Stands for an error's message, which may quote a row. */
#define FAILURE_WITHOUT_VALUE "it raises an error on some row"

/* A row of pg_stats.  Its arrays are text, and may be NULL. */
typedef struct ColumnProfile
{
	const char *name;
	bool inherited;
	double null_frac;
	double avg_width;
	double n_distinct;
	double correlation;
	const char *most_common_vals;
	const char *most_common_freqs;
	const char *histogram_bounds;
	const char *most_common_elems;
	const char *most_common_elem_freqs;
	const char *elem_count_histogram;
} ColumnProfile;

/* What only a table's rows could tell of a column or an expression: see KeyProfile. */
typedef struct MeasuredKey
{
	const char *name;
	bool is_expression;
	double together;
	bool inspected;
	bool unchecked;
	double widest;
	const char *failure;
	ColumnProfile *statistics; /* of an expression */
} MeasuredKey;

/* A table, a partition or an index. */
typedef struct RelationProfile
{
	const char *schema; /* NULL for an index */
	const char *name;
	double pages; /* of its file */
	double relpages;
	double reltuples;
	double relallvisible;
	double toast_pages;
	double changes; /* rows written since it was analyzed */
	double dead_rows;
	int tree_height;
	int ncolumns;
	ColumnProfile *columns;
	int nindexes;
	struct RelationProfile *indexes;
	int nkeys;
	MeasuredKey *keys;
} RelationProfile;

/* The database that the figures are of. */
typedef struct ProfileSource
{
	const char *name;
	const char *identity; /* the same on a primary and its standbys */
	int nsettings;
	Setting *settings;
} ProfileSource;

typedef struct ProfileSet
{
	ProfileSource *source;
	int ntables;
	RelationProfile *tables;
} ProfileSet;

extern const char *database_identity(void);
extern ProfileSet profiles_read(Jsonb *document);
extern char *profiles_json(const ProfileSet *set);
extern void profiles_forget_values(ProfileSet *set);
extern void profiles_save(const char *database, ProfileSet set);
extern ProfileSet profiles_load(const char *database);
extern void profiles_remove(const char *database);

#endif
