/*
 * Writes the statements that bring a dropped index back.
 *
 * CREATE INDEX cannot give a comment, or say how each partition's part is named and
 * stored.  Nor can a concurrent build share a query string with statements that do.
 */
#include "act/restore.h"

#include "commands/comment.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "act/existing.h"
#include "model/sql_text.h"

/* One statement, with the options and the tablespace. */
const char *
restore_ddl(Oid index)
{
	const char *sql = sql_on_one_line(pg_get_indexdef_string(index));
	const char *name = strstr(sql, "INDEX ") + strlen("INDEX ");

	if (get_rel_relkind(index) == RELKIND_PARTITIONED_INDEX)
		return sql;
	return psprintf("%.*sCONCURRENTLY %s", (int) (name - sql), sql, name);
}

/* The parts come first, so that each partitioned index takes them over and builds nothing. */
List *
restore_steps(Oid index)
{
	List *parts = with_partitions(index);
	List *steps = NIL;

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
