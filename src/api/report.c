/* The SQL functions that give a report: as lines of text, or as the client's document. */
#include "api/rows.h"

#include "utils/timestamp.h"

#include "advise/advise.h"
#include "advise/verdicts.h"
#include "remedies/remedies.h"
#include "report/document.h"
#include "report/text.h"
#include "store/evidence.h"
#include "store/visible.h"

SQL_FUNCTION(idx_advice_report_1_0);
SQL_FUNCTION(idx_advice_document_1_1);

static Evidence
this_database(void)
{
	api_begin();
	return visible_evidence(evidence_database(), DT_NOBEGIN);
}

Datum
idx_advice_report_1_0(PG_FUNCTION_ARGS)
{
	Limits limits = limits_of(fcinfo);
	Evidence evidence = this_database();
	Advising *advising = advise(&evidence, limits, false);
	Rows rows = rows_begin(fcinfo);
	ListCell *cell;

	give_verdicts(advising);
	add_remedies(advising);
	foreach (cell, report_lines(advising))
	{
		row_add_text(&rows, lfirst(cell));
		row_end(&rows);
	}
	PG_RETURN_VOID();
}

Datum
idx_advice_document_1_1(PG_FUNCTION_ARGS)
{
	Limits limits = limits_of(fcinfo);
	Evidence evidence = this_database();
	Advising *advising = advise(&evidence, limits, false);
	bool with_proofs = !PG_ARGISNULL(2) && PG_GETARG_BOOL(2);

	give_verdicts(advising);
	add_remedies(advising);
	return DirectFunctionCall1(jsonb_in,
							   CStringGetDatum(report_document(advising, &evidence, with_proofs)));
}
