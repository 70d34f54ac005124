/* RemedyChange: one thing that might be done for a statement.  A remedy is those that it needs. */
#ifndef IDXADVISE_REMEDIES_CHANGE_H
#define IDXADVISE_REMEDIES_CHANGE_H

#include "describe/catalog.h"
#include "describe/deparse.h"
#include "profile/health.h"
#include "remedies/remedies.h"
#include "remedies/terms.h"

/* A change must divide a statement's pages by this, and save so many in each call. */
#define REMEDY_GAIN 2.0
#define REMEDY_SAVING 30.0

/* A statement for which a remedy is sought. */
typedef struct Inquiry
{
	StatementInfo *info;
	const Statement *statement;
	double pages; /* that a call was measured to touch */
	Parsed parsed;
	List *tables; /* TableHealth, of each that it names */
} Inquiry;

/* What a change does to the leaves that it lists. */
typedef enum Upkeep
{
	UPKEEP_ANALYZE = 1,
	UPKEEP_VACUUM = 2,
	UPKEEP_REWRITE = 4
} Upkeep;

/* An index on columns alone, which a rewritten condition could search. */
typedef struct PlainIndex
{
	Oid relid;
	const char *method;
	Strings columns;
} PlainIndex;

typedef struct RemedyChange
{
	const struct RemedyKind *kind;
	Oid table;
	const char *reason;
	List *commands;

	/* Of the statement's text */
	Span span;
	const char *text; /* that takes the span's place; NULL if none does */
	List *wanted;     /* PlainIndex */

	/* Of what the planner knows */
	HypoIndex *index;
	Upkeep upkeep;
	List *leaves;              /* LeafHealth */
	List *rebuilt;             /* BloatedIndex */
	const TableHealth *parent; /* whose own statistics are made */
	Setting setting;
	Bitmapset *columns; /* the rows that pass quals on all of these are */
	double factor;      /* so many times the planner's estimate */

	/* Where the change itself cannot be planned, one of these may tell what a call would touch. */
	bool unplanned;
	List *stand_ins; /* texts for the span, whose statements together do the work that is left */
	double pages;
} RemedyChange;

/*
 * Each is called as the statement's role and under its settings, and returns a list of
 * RemedyChange.
 */
typedef struct RemedyKind
{
	const char *name;
	RemedyEffect effect;
	List *(*propose)(const Inquiry *inquiry);
} RemedyKind;

extern RemedyChange *change_make(Oid table, const char *reason);
extern RemedyChange *change_text(const Inquiry *inquiry, Oid table, Span span, const char *text,
								 const char *reason);
extern void change_keep_condition(RemedyChange *change, const char *unless);
extern RemedyChange *change_setting(const Inquiry *inquiry, Setting setting, const char *reason);
extern List *change_conditions(const Inquiry *inquiry, NodeTag written,
							   RemedyChange *(*change_for)(const Inquiry *, const Condition *) );
extern void change_want_index(RemedyChange *change, TableColumn column, const char *method);
extern const char *column_sql(TableColumn column);
extern const char *leaves_sql(const List *leaves);
extern bool scan_is_of(const TableScan *scan, Oid relid);

#endif
