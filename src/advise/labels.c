/* How advice and verdicts name indexes, statements, scans and figures to a person. */
#include "advise/labels.h"

#include "describe/deparse.h"
#include "sqltext/excerpt.h"
#include "sqltext/sql_text.h"
#include "sqltext/statement_text.h"

/* As in "an index on public.t (a, b)". */
const char *
candidate_label(const Candidate *candidate)
{
	return psprintf("an index on %s (%s)",
					quote_name(candidate->table->schema, candidate->table->name),
					deparse_keys(candidate->index.keys, candidate->index.nkeys, true));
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
	return strtod(psprintf("%.2g", value), NULL);
}
