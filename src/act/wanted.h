/* The index that a user's CREATE INDEX statement asks for. */
#ifndef IDXADVISE_ACT_WANTED_H
#define IDXADVISE_ACT_WANTED_H

#include "act/definition.h"

typedef struct Wanted
{
	IndexStmt *raw;
	Oid relid;
	Definition definition;
	const char *body; /* the SQL that follows the table's name */
} Wanted;

extern Wanted wanted_index(const char *ddl, bool must_own);
extern bool wanted_matches(const Wanted *wanted, Oid indexid);

#endif
