/* The SQL functions that give a report: as lines of text, or as the client's document. */
#include "api/rows.h"

#include "advise/advise.h"
#include "advise/verdicts.h"
#include "remedies/remedies.h"
#include "report/document.h"
#include "report/text.h"

SQL_FUNCTION(idx_advice_report_1_0);
SQL_FUNCTION(idx_advice_document_1_1);

/* The first two arguments are the limits. */
static Overview *
overview_of_database(FunctionCallInfo fcinfo, Request request)
{
	Limits limits = limits_of(fcinfo);
	Evidence *evidence = palloc(sizeof(Evidence));

	*evidence = evidence_to_advise_on();

	Advising *advising = advise(evidence, limits, false);

	give_verdicts(advising);
	add_remedies(advising);
	return overview_make(advising, evidence, request);
}

Datum
idx_advice_report_1_0(PG_FUNCTION_ARGS)
{
	const Overview *overview = overview_of_database(fcinfo, (Request){0});
	Rows rows = rows_begin(fcinfo);

	foreach_ptr (const char, text, report_lines(overview))
	{
		row_add_text(&rows, text);
		row_end(&rows);
	}
	PG_RETURN_VOID();
}

Datum
idx_advice_document_1_1(PG_FUNCTION_ARGS)
{
	Request request = {!PG_ARGISNULL(2) && PG_GETARG_BOOL(2), text_list(fcinfo, 3),
					   text_list(fcinfo, 4), PG_ARGISNULL(5) || PG_GETARG_BOOL(5),
					   PG_ARGISNULL(6) || PG_GETARG_BOOL(6)};

	if (!PG_ARGISNULL(3) && request.only == NIL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("only_ids is empty"),
				errhint("Give the ids of the advice that you want, or leave it out for all."));
	return DirectFunctionCall1(
		jsonb_in, CStringGetDatum(report_document(overview_of_database(fcinfo, request))));
}
