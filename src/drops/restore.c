/*
 * Writes the statements that bring a dropped index back.
 *
 * CREATE INDEX cannot give a comment, or say how each partition's part is named and
 * stored.  Nor can a concurrent build share a query string with statements that do.
 */
#include "drops/restore.h"

#include "catalog/pg_index.h"
#include "commands/comment.h"
#include "utils/builtins.h"
#include "utils/ruleutils.h"
#include "utils/syscache.h"

#include "lookups.h"
#include "rollout/existing.h"
#include "rollout/qualify.h"
#include "rollout/resolve.h"
#include "rollout/steps.h"
#include "sqltext/sql_text.h"

/* Does the index use a form such as NULLIF, whose "=" no schema can qualify? */
static bool
looks_up_equality(Oid index)
{
	HeapTuple tuple = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(index));
	bool found =
		has_implicit_operator(stored_tree(INDEXRELID, tuple, Anum_pg_index_indexprs), NULL) ||
		has_implicit_operator(stored_tree(INDEXRELID, tuple, Anum_pg_index_indpred), NULL);

	ReleaseSysCache(tuple);
	return found;
}

/* One statement, with the options and the tablespace. */
const char *
restore_ddl(Oid index)
{
	const char *sql = sql_on_one_line(qualify_definition(pg_get_indexdef_string(index)));
	const char *name = strstr(sql, "INDEX ") + strlen("INDEX ");

	if (!can_be_concurrent(index_flags(index).table))
		return sql;
	return psprintf("%.*sCONCURRENTLY %s", (int) (name - sql), sql, name);
}

/* The parts come first, so that each partitioned index takes them over and builds nothing. */
List *
restore_steps(Oid index)
{
	List *parts = with_partitions(index);
	List *steps = looks_up_equality(index) ? list_make1(pstrdup(step_check_operators())) : NIL;

	for (int i = list_length(parts) - 1; i >= 0; i--)
	{
		Oid part = list_nth_oid(parts, i);
		const char *comment = GetComment(part, RelationRelationId, 0);

		steps = lappend(steps, pstrdup(restore_ddl(part)));
		if (comment != NULL)
		{
			const char *sql = psprintf("COMMENT ON INDEX %s IS %s", qualified_name(part),
									   quote_literal_cstr(comment));

			steps = lappend(steps, pstrdup(sql_on_one_line(sql)));
		}
	}
	return steps;
}
