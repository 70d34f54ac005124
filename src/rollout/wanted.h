/* The index that a user's CREATE INDEX statement asks for. */
#ifndef IDXADVISE_ROLLOUT_WANTED_H
#define IDXADVISE_ROLLOUT_WANTED_H

#include "rollout/definition.h"

typedef struct Wanted
{
	IndexStmt *raw;
	Oid relid;
	Definition definition;
	const char *columns;    /* the SQL between the table's name and WITH, fully qualified */
	const char *where;      /* likewise the WHERE clause, or empty */
	bool implicit_operator; /* which could not be qualified: see has_implicit_operator */
} Wanted;

extern Wanted wanted_index(const char *ddl, bool must_own);
extern bool wanted_matches(const Wanted *wanted, Oid indexid);

#endif
