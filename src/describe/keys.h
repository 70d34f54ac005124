/* Describes a column or an expression of a table by name. */
#ifndef IDXADVISE_DESCRIBE_KEYS_H
#define IDXADVISE_DESCRIBE_KEYS_H

#include "compat.h"

#include "evidence/scan.h"

/* In expressions given to this layer, the table's columns have this varno. */
#define SUBJECT_VARNO 1

/* The table that expressions speak of.  The caller holds a lock on it. */
typedef struct Subject
{
	Oid relid;
	Oid owner;
} Subject;

extern Subject subject_of(Relation relation);
extern Expr *expression_strip(Expr *expression);
extern FormData_pg_attribute column_attribute(Oid relid, AttrNumber number);
extern char *column_name(Oid relid, AttrNumber number);
extern AttrNumber column_number(Oid relid, const char *name);
extern Expr *column_expression(Oid relid, AttrNumber number);
extern Expr *named_column(Oid relid, const char *name);
extern Strings expression_columns(const Subject *subject, Node *expression);
extern char *expression_sql(const Subject *subject, Node *expression);
extern Key key_describe(const Subject *subject, Expr *expression, Oid collation);
extern Expr *rebuild_key(Relation relation, const Key *key);

#endif
