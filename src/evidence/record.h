/* Record: the unit of evidence that is stored, saved, exported and imported. */
#ifndef IDXADVISE_EVIDENCE_RECORD_H
#define IDXADVISE_EVIDENCE_RECORD_H

#include "evidence/index.h"
#include "sqltext/tokens.h"

#define MAX_SCANS 64
#define MAX_CALLERS 8
#define MAX_OTHER_EXAMPLES 2
#define MAX_OTHER_EXAMPLE_BYTES ((size_t) 16 * 1024) /* of their texts and parameters together */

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
	bool generic; /* planned without its parameters' values */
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
	ORIGIN_ESTIMATED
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

/* Holds either a statement or a table. */
typedef struct Record
{
	int64_t id; /* random: of two records with one id, the one with more calls is newer */
	const char *database;
	int64_t calls;
	int64_t first_seen; /* microseconds since 2000-01-01 UTC */
	int64_t last_seen;
	Statement *statement;
	TableNote *table;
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
} Evidence;

extern bool is_clearly_worse(int64_t removed, int64_t removed_by_example);
extern uint64_t text_values_hash(Span text);
extern void statement_take_examples(Statement *into, const Statement *from, bool worse);
extern void statement_keep_keys_of(Statement *statement, const Statement *other);
extern Evidence evidence_merge(Record *records, int count);
extern const TableNote *evidence_table(const Evidence *evidence, const char *database,
									   const char *schema, const char *name);
extern void record_forget_values(Record *record);

#endif
