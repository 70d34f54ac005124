/* Record: the unit of evidence that is stored, saved, exported and imported. */
#ifndef IDXADVISE_EVIDENCE_RECORD_H
#define IDXADVISE_EVIDENCE_RECORD_H

#include "evidence/index.h"
#include "sqltext/tokens.h"

#define MAX_SCANS 64
#define MAX_CALLERS 8
#define MAX_OTHER_EXAMPLES 2
#define RECORD_DAYS 32

typedef struct Parameter
{
	const char *type;  /* NULL if the statement does not use it */
	const char *value; /* NULL for SQL's null */
} Parameter;

typedef struct Setting
{
	const char *name;
	const char *value;
} Setting;

/* One execution, with what it takes to plan it again. */
typedef struct Example
{
	const char *query;    /* the text to plan, where that is not the statement's query */
	int64_t rows_fetched; /* from a cursor that was not read to its end; else 0 */
	int64_t rows_removed;
	int64_t spilled_kb; /* to disk, by its sorts */
	bool generic;       /* planned without its parameters' values */
	int nparameters;
	Parameter *parameters;
	int nsettings;
	Setting *settings; /* search_path, and what its connection or function set */
} Example;

/* Where a statement's counts come from, the surest first.  Origins are never summed. */
typedef enum Origin
{
	ORIGIN_OBSERVED, /* by this extension, as it ran */
	ORIGIN_LOGGED,   /* a plan that was printed with its actual rows */
	ORIGIN_COUNTED,  /* estimates that agree with the blocks in pg_stat_statements */
	ORIGIN_ESTIMATED,
	ORIGIN_GUESSED, /* estimates for values that were taken from the statistics */
	ORIGIN_DOUBTFUL /* the same, where other values fit as well and waste nothing */
} Origin;

typedef struct Statement
{
	int64_t statement_id;
	int64_t queryid;
	Origin origin;
	const char *role;
	const char *query;
	const char *parent; /* normalised text of the statement that it ran under */
	const char *parent_role;
	Strings callers;
	bool inert;       /* imported by someone who could not act as its role: never planned or run */
	Strings code_run; /* digests of the other roles' code that it ran: see guard/code.c */
	int64_t cancelled;
	int64_t microseconds;
	int64_t pages;
	int nscans;
	TableScan *scans;
	Example *example; /* the worst execution, whose text is the statement's query */
	int nother_examples;
	Example *other_examples; /* with other values */
	bool at_risk;   /* it wastes nothing, but a new index could attract it and make it slower */
	bool keys_vary; /* it stands for executions with ever new constants in an expression key */
} Statement;

typedef struct ColumnWrites
{
	const char *name;
	int64_t updated;
} ColumnWrites;

/* A table's indexes as last seen, and the rows written to it. */
typedef struct TableNote
{
	const char *schema;
	const char *name;
	bool partitioned;
	int nindexes;
	IndexDef *indexes;
	int64_t inserted;
	int64_t updated;
	int64_t deleted;
	int ncolumns;
	ColumnWrites *columns;
} TableNote;

typedef struct MeasuredIndex
{
	int64_t id;       /* a hash of its definition, without its name */
	const char *name; /* these two only if the plan searched it or kept it up */
	const char *ddl;
	bool searched;
	bool assigned;    /* the statement updates one of its columns */
	bool local;       /* to one partition */
	uint32_t indexid; /* not stored */
} MeasuredIndex;

typedef struct MeasuredTable
{
	const char *schema;
	const char *name;
	int nindexes;
	MeasuredIndex *indexes;
	bool written; /* by an insert or an update */
} MeasuredTable;

/*
 * All executions of a statement, wasteful or not, while its tables had certain indexes
 * and its plan searched certain of them.  Measures never leave their server.
 */
typedef struct Measure
{
	int64_t statement_id;
	const char *role;
	const char *query; /* in normal form */
	int64_t wasteful;  /* calls that were recorded as such */
	int64_t microseconds;
	int64_t pages; /* with those of the statements that ran under it */
	int64_t rows_written;
	int ntables;
	MeasuredTable *tables;
	bool harmful; /* it is of no statement, and only remembers that its indexes did harm */
} Measure;

/* Holds a statement, a table or a measure. */
typedef struct Record
{
	int64_t id; /* random: of two records with one id, the one with more calls is newer */
	const char *database;
	int64_t calls;
	int64_t first_seen; /* microseconds since 2000-01-01 UTC */
	int64_t last_seen;
	int64_t database_pages; /* the server's own count at first_seen; 0 if that is unknown */
	int last_day;           /* days since 2000-01-01 UTC, or 0 without daily calls */
	int64_t daily_calls[RECORD_DAYS]; /* on that day, the one before, and so on */
	bool is_new; /* first seen in the evidence's period, though older evidence exists */
	Statement *statement;
	TableNote *table;
	Measure *measure;
} Record;

/* Records with the same subject summed, in an order that depends only on their content. */
typedef struct Evidence
{
	int nstatements;
	Record *statements;
	int nat_risk;
	Record *at_risk; /* statements that wasted nothing, which are not among the others */
	int ntables;
	Record *tables;
	int64_t since; /* the period that the wasteful statements cover; both 0 if there are none */
	int64_t until;
	bool faded; /* some wasteful statements ran before that period */
} Evidence;

extern Evidence evidence_merge(Record *records, int count);
extern const TableNote *evidence_table(const Evidence *evidence, const char *database,
									   const char *schema, const char *name);

#endif
