/* How advice and verdicts name indexes, statements, scans and figures to a person. */
#include "advise/labels.h"

#include "utils/lsyscache.h"

#include "describe/deparse.h"
#include "lookups.h"
#include "sqltext/excerpt.h"
#include "sqltext/sql_text.h"
#include "sqltext/statement_text.h"

/*
 * A name that is not taken, nor in the schema of any of the tables with these OIDs.  One search
 * of the catalog serves all the schemas, of which there can be thousands.
 */
const char *
free_index_name(const IndexDef *index, const char *table, const List *relids, const List *taken)
{
	List *schemas = NIL;

	foreach_oid (relid, relids)
		schemas = lappend_oid(schemas, get_rel_namespace(relid));
	for (int attempt = 0;; attempt++)
	{
		char *name = choose_index_name(index, table, attempt);
		bool in_use = false;

		foreach_oid (namesake, relations_named(name))
			in_use = in_use || list_member_oid(schemas, get_rel_namespace(namesake));
		foreach_ptr (const char, text, taken)
			in_use |= strcmp(text, name) == 0;
		if (!in_use)
			return name;
	}
}

/* Its DDL from the table's name on, as in "public.t (a, b) INCLUDE (c)". */
const char *
index_heading(const char *schema, const char *table, IndexDef index)
{
	index.name = "i";
	return deparse_index(&index, schema, table, false) + strlen("CREATE INDEX i ON ");
}

/* Eight digits that stand for a text. */
const char *
short_id(const char *text)
{
	uint64 hash = text_values_hash(text_span(text));

	return psprintf("%08x", (uint32) (hash ^ hash >> 32));
}

const char *
candidate_label(const Candidate *candidate)
{
	return psprintf("an index on %s", index_heading(candidate->table->schema,
													candidate->table->name, candidate->index));
}

/* A statement at risk is in no view, so its id would tell the reader nothing. */
const char *
statement_label(const StatementInfo *info)
{
	const Statement *statement = info->record->statement;

	if (!statement->at_risk)
		return psprintf("statement " INT64_FORMAT, (int64) statement->statement_id);
	return sql_on_one_line(
		statement_normalize(text_span(statement_excerpt(statement->query)), false).text);
}

const char *
scan_type_name(ScanType type)
{
	static const char *const names[] = {[SCAN_SEQUENTIAL] = "Seq Scan",
										[SCAN_INDEX] = "Index Scan",
										[SCAN_INDEX_ONLY] = "Index Only Scan",
										[SCAN_BITMAP] = "Bitmap Heap Scan"};

	return names[type];
}

/* To two significant digits, as a person would say it. */
double
rounded(double value)
{
	char digits[32];

	snprintf(digits, sizeof(digits), "%.2g", value);
	return strtod(digits, NULL);
}
