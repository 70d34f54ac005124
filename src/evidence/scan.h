/*
 * TableScan: what a statement asked of one table, and what that cost.
 *
 * Everything is by name, so that it means the same in another database.
 */
#ifndef IDXADVISE_EVIDENCE_SCAN_H
#define IDXADVISE_EVIDENCE_SCAN_H

#include "base/base.h"

#define MAX_QUALS 60 /* sets of quals are 64-bit masks */
#define MAX_ARMS 16
#define MAX_JOINS 3
#define MAX_ORDER_KEYS 6
#define MAX_LIST_VALUES 32 /* a longer list keeps only its length */

/* What the statistics say about a column or an expression. */
typedef struct KeyStats
{
	double width;
	double distinct;
	double null_share;
	double top_share;   /* of the commonest value, or of nulls */
	double usual_share; /* of the value of a row taken at random */
	double correlation; /* with the physical order, 0 to 1 */
	double together;    /* the chance, beyond coincidence, that the next row has the same value */
	int alignment;
	bool deduplicates;
	bool categorical; /* an enum, or a handful of values that name no other row */
	bool is_enum;
	bool fails;     /* an expression that raises an error on some row */
	bool too_wide;  /* some value does not fit a B-tree entry */
	bool unchecked; /* either may be so: not every value was tried */
} KeyStats;

/* A column or expression, as a qual, a sort or an index uses it. */
typedef struct Key
{
	const char *name; /* a column's name, or an expression's SQL */
	bool is_expression;
	Strings columns;       /* those that an expression reads */
	const char *collation; /* SQL; NULL for the key's own */
	const char *opclass;   /* SQL; NULL for the default */
	const char *family;    /* of the operator class: "btree/text_ops" */
	bool descending;
	bool nulls_first;
	const KeyStats *stats; /* only while advising */
} Key;

typedef enum QualKind
{
	QUAL_OTHER, /* not understood */
	QUAL_EQUAL,
	QUAL_LIST,   /* IN, or = ANY */
	QUAL_RANGE,  /* one bound; BETWEEN is two quals */
	QUAL_PREFIX, /* a pattern that starts with fixed text */
	QUAL_MATCH,  /* containment, overlap, search: not for a B-tree */
	QUAL_EXCEPT, /* <> or NOT IN: only a partial index finds the rest */
	QUAL_NULL,
	QUAL_NOT_NULL,
	QUAL_TRUE,
	QUAL_FALSE
} QualKind;

/* Where the value that a qual compares with comes from. */
typedef enum QualSource
{
	SOURCE_CONSTANT,
	SOURCE_PARAMETER,
	SOURCE_JOIN
} QualSource;

/* Why no index can search a qual. */
typedef enum Obstacle
{
	OBSTACLE_NONE,
	OBSTACLE_FORM, /* not "key operator value" */
	OBSTACLE_OPERATOR,
	OBSTACLE_VOLATILE,
	OBSTACLE_ROW_SECURITY,
	OBSTACLE_UNTRUSTED, /* uses code of neither a superuser nor the table's owner */
	OBSTACLE_TRIGRAMS   /* needs pg_trgm */
} Obstacle;

/* One condition.  The key's class is the one that a new index should use. */
typedef struct Qual
{
	Key key; /* without a name, only its columns are known */
	int nlater_keys;
	Key *later_keys; /* b and c of the row comparison (a, b, c) > (x, y, z) */
	QualKind kind;
	Obstacle obstacle;
	const char *method; /* of the index that would search it */
	Strings families;   /* all that can search it */
	const char *op;     /* as regoperator prints it, the key on its left; or "IS TRUE" etc. */
	const char *type;   /* of the value */
	Strings values;     /* as text; empty if unknown or not kept */
	int list_length;    /* 0 if unknown */
	const char *text;   /* for people, where the parts above say too little */
	QualSource source;
	bool varied;
	bool indexed;       /* the scan's index applied it */
	int join;           /* 0 if the scan tested it; else the join above it that did, from 1 */
	int or_clause;      /* 0, or the OR that it is part of, from 1 */
	int arm;            /* of that OR, from 0 */
	double selectivity; /* only while advising; negative if the statistics cannot say */
	const char *hazard; /* only while advising; how an index for it would do harm */
	int nother_keys;
	Key *other_keys; /* only while advising; the key, with its class in each other method */
} Qual;

typedef enum ScanType
{
	SCAN_SEQUENTIAL,
	SCAN_INDEX,
	SCAN_INDEX_ONLY,
	SCAN_BITMAP
} ScanType;

/* Counts are totals over all loops of all wasteful executions. */
typedef struct ScanCounts
{
	int64_t calls;
	int64_t loops;
	int64_t finished; /* loops that ran to the end */
	int64_t rows_read;
	int64_t rows_passed; /* by the scan's own quals */
	int64_t rows_wanted; /* of those, within a LIMIT, a min or a max */
	int64_t rows_kept;   /* of those, by the joins above */
	int64_t pages;
	int64_t probes[MAX_JOINS];  /* rows on each join's other side */
	int64_t matches[MAX_JOINS]; /* rows of this scan that found a partner */
} ScanCounts;

typedef struct TableScan
{
	const char *schema;
	const char *table;            /* the root, for a partition */
	const char *partition_schema; /* the partition that wasted most */
	const char *partition;
	ScanType type;
	const char *index_name;
	Strings indexes; /* names of those that the planner could choose from */
	int nquals;
	Qual *quals;
	int norder;
	Key *order;
	bool limited;     /* only the first rows are wanted */
	bool grouped;     /* all rows are wanted, but are sorted or grouped by "order" */
	Qual *nearest;    /* the first rows by this key's distance from a value are wanted, or NULL */
	int semi_joins;   /* bit n - 1: join n stops at the first partner */
	Strings columns;  /* all that it reads */
	bool needs_table; /* reads system columns or whole rows */
	ScanCounts counts;
} TableScan;

extern bool key_same(const Key *a, const Key *b);
extern int key_compare(const Key *a, const Key *b);
extern bool key_reads(const Key *key, const char *column);
extern bool qual_reads(const Qual *qual, const char *column);
extern bool qual_searchable(const Qual *qual);
extern bool qual_is_test(const Qual *qual);
extern bool qual_fixes_key(const Qual *qual);
extern bool qual_implies(const Qual *qual, const Qual *implied);
extern int qual_compare(const Qual *a, const Qual *b);
extern int scan_compare(const TableScan *a, const TableScan *b);
extern int scan_arms(const TableScan *scan, int or_clause);
extern bool scan_walks_index(const TableScan *scan);
extern int64_t scan_rows_removed(const TableScan *scan);
extern void scan_counts_add(ScanCounts *sum, const ScanCounts *more);
extern void scan_merge(TableScan *into, const TableScan *from);

#endif
