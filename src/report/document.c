/*
 * Writes one run of the advice as a JSON document; docs/client.md lists its keys.
 *
 * The store changes while an application runs, so two runs can advise differently.  All that a
 * report shows therefore comes from here: the text, the figures, the verdicts and the proofs.
 */
#include "report/document.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/json.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "advise/verdicts.h"
#include "describe/deparse.h"
#include "guard/guard.h"
#include "prove/prove.h"
#include "report/text.h"
#include "store/evidence.h"

/* The records of one statement, added up over the roles that ran it. */
typedef struct Served
{
	const Statement *statement;
	double calls;
	double ms;
	double pages;
} Served;

/* Appends JSON text as an object's member or, if the key is NULL, as an array's element. */
static void
put(StringInfo json, const char *key, const char *value)
{
	if (json->len > 0 && strchr("{[", json->data[json->len - 1]) == NULL)
		appendStringInfoChar(json, ',');
	if (key != NULL)
		appendStringInfo(json, "\"%s\":", key);
	appendStringInfoString(json, value);
}

static void
put_string(StringInfo json, const char *key, const char *text)
{
	put(json, key, text ? "" : "null");
	if (text != NULL)
		escape_json(json, text);
}

/* NAN stands for null. */
static void
put_number(StringInfo json, const char *key, double number)
{
	put(json, key, isfinite(number) ? psprintf("%.15g", number) : "null");
}

static void
put_time(StringInfo json, const char *key, TimestampTz time)
{
	put_string(json, key,
			   JsonEncodeDateTime(NULL, TimestampTzGetDatum(time), TIMESTAMPTZOID, NULL));
}

static void
put_strings(StringInfo json, const char *key, const List *texts)
{
	ListCell *cell;

	put(json, key, "[");
	foreach (cell, texts)
		put_string(json, NULL, lfirst(cell));
	appendStringInfoChar(json, ']');
}

/* Opens a statement's object.  Its id has 64 bits, which a double would not keep. */
static void
open_statement(StringInfo json, const Statement *statement)
{
	put(json, NULL, "{");
	put(json, "statement_id", psprintf(INT64_FORMAT, statement->statement_id));
	put_string(json, "query", statement->query);
}

/* Writes the trial, which may be NULL, as a row of idx_advice_prove(). */
static void
put_proof(StringInfo json, const Proof *proof, const ProofTrial *trial)
{
	put(json, "proof", trial ? "{" : "null");
	if (trial == NULL)
		return;

	const Measurement *before = &trial->before;
	const Measurement *after = &trial->after;

	put_string(json, "status", trial->status);
	put(json, "index_used", !after->measured ? "null" : after->index_used ? "true" : "false");
	put_number(json, "pages_before", before->measured ? (double) before->pages : NAN);
	put_number(json, "pages_after", after->measured ? (double) after->pages : NAN);
	put_number(json, "ms_before", before->measured ? rint(1000 * before->ms) / 1000 : NAN);
	put_number(json, "ms_after", after->measured ? rint(1000 * after->ms) / 1000 : NAN);
	put_number(json, "index_bytes", (double) proof->index_bytes);
	put_string(json, "detail", trial->detail);
	appendStringInfoChar(json, '}');
}

/* Each role's run of a statement has a trial.  Returns the one with most pages left, or NULL. */
static const ProofTrial *
trial_of(const Proof *proof, const Statement *statement)
{
	const ProofTrial *worst = NULL;

	for (const ProofTrial *trial = proof->trials; trial < proof->trials + proof->ntrials; trial++)
		if (trial->statement->statement_id == statement->statement_id &&
			(worst == NULL || !worst->after.measured ||
			 (trial->after.measured && trial->after.pages > worst->after.pages)))
			worst = trial;
	return worst;
}

static Served *
find_served(const List *served, const Statement *statement)
{
	ListCell *cell;

	CHECK_FOR_INTERRUPTS();
	foreach (cell, served)
		if (((Served *) lfirst(cell))->statement->statement_id == statement->statement_id)
			return lfirst(cell);
	return NULL;
}

static int
slowest_first(const ListCell *left, const ListCell *right)
{
	const Served *a = lfirst(left);
	const Served *b = lfirst(right);

	ORDER_BY(COMPARE(b->ms, a->ms));
	return COMPARE(a->statement->statement_id, b->statement->statement_id);
}

static List *
served_by(const Advice *advice)
{
	List *list = NIL;
	ListCell *cell;

	foreach (cell, advice->statements)
	{
		const Record *record = ((StatementInfo *) lfirst(cell))->record;
		Served *served = find_served(list, record->statement);

		if (served == NULL)
		{
			served = palloc0(sizeof(Served));
			served->statement = record->statement;
			list = lappend(list, served);
		}
		served->calls += (double) record->calls;
		served->ms += (double) record->statement->microseconds / 1000;
		served->pages += (double) record->statement->pages;
	}
	list_sort(list, slowest_first);
	return list;
}

/*
 * Writes the statements, and their pages in one run of each, since that is what a proof measures.
 * If there is no proof, those pages fall in the proportion that the advice expects of the totals.
 */
static void
put_statements(StringInfo json, const Advice *advice, const List *statements, const Proof *proof)
{
	double recorded = 0;
	double before = 0;
	double after = 0;
	bool proved = false;
	ListCell *cell;

	put(json, "statements", "[");
	foreach (cell, statements)
	{
		const Served *served = lfirst(cell);
		const ProofTrial *trial = trial_of(proof, served->statement);

		open_statement(json, served->statement);
		put_number(json, "calls", served->calls);
		put_number(json, "total_ms", served->ms);
		put_number(json, "pages", served->pages);
		put_proof(json, proof, trial);
		appendStringInfoChar(json, '}');
		recorded += served->pages / Max(served->calls, 1);
		if (trial != NULL && trial->before.measured && trial->after.measured)
		{
			before += (double) trial->before.pages;
			after += (double) trial->after.pages;
			proved = true;
		}
	}
	appendStringInfoChar(json, ']');
	put(json, "proved", proved ? "true" : "false");
	put_number(json, "pages_before", proved ? before : rint(recorded));
	put_number(json, "pages_after",
			   proved ? after
					  : ceil(recorded * advice->pages_after / Max(advice->pages_before, 1)));
	put_number(json, "total_pages_before", rint(advice->pages_before));
	put_number(json, "total_pages_after", ceil(advice->pages_after));
	put_number(json, "index_bytes", proof->ntrials > 0 ? (double) proof->index_bytes : NAN);
	put(json, "slows", "[");
	for (const ProofTrial *trial = proof->trials; trial < proof->trials + proof->ntrials; trial++)
		if (strcmp(trial->status, "slower") == 0)
		{
			open_statement(json, trial->statement);
			put_proof(json, proof, trial);
			appendStringInfoChar(json, '}');
		}
	appendStringInfoChar(json, ']');
}

/* Writes the columns of idx_advice().  Relations are qualified, whatever the search path. */
static void
put_columns(StringInfo json, const Advice *advice)
{
	const char *schema = advice->table->search.schema;
	const ScanCounts *worst = &advice->worst->counts;
	List *replaces = NIL;
	ListCell *cell;

	foreach (cell, advice->replaces)
	{
		const char *name = get_rel_name(lfirst_oid(cell));

		/* Nothing keeps it from being dropped meanwhile. */
		if (name != NULL)
			replaces = lappend(replaces, quote_qualified_identifier(schema, name));
	}
	put_string(json, "table_name", quote_qualified_identifier(schema, advice->table->search.name));
	put_string(json, "index_columns", deparse_keys(advice->index.keys, advice->index.nkeys, true));
	put_string(json, "reason", advice->reason);
	put_number(json, "calls", (double) advice->calls);
	put_number(json, "rows_removed", (double) advice->rows_removed);
	put_time(json, "last_seen", advice->last_seen);
	put_number(json, "est_speedup", advice->speedup);
	put_number(json, "est_saved_ms", advice->saved_ms);
	put_number(json, "est_bytes", advice->bytes);
	put_strings(json, "replaces", replaces);
	put(json, "ready", advice->ready ? "true" : "false");
	put_string(json, "caveat", advice->caveat);
	put_string(json, "ddl", advice->ddl);
	put_number(json, "est_own_pages", rint(advice->own_pages));
	put_strings(json, "needs", needed_names(advice));

	/* These are drawn beside the reason, so they must be the figures that it gives. */
	put_number(json, "rows_read", rint((double) worst->rows_read / (double) Max(worst->calls, 1)));
	put_number(json, "rows_kept", rint((double) worst->rows_kept / (double) Max(worst->calls, 1)));
}

/* A proof rolls back and so releases its locks: only one table's writers wait at a time. */
static Proof
prove_advice(const Evidence *evidence, const Advice *advice, int rank, int count)
{
	int level = NewGUCNestLevel();

	ereport(NOTICE, errmsg("proving %d of %d: %s", rank, count, advice->ddl));

	/* The advice was deparsed for this path. */
	guard_set("search_path", "pg_catalog, pg_temp");
	guard_reset_lock_waits();

	Proof proof = prove(evidence, advice->ddl, false);

	AtEOXact_GUC(true, level);
	return proof;
}

/* The advice must be that of this evidence, and every statement must have its verdict. */
char *
report_document(const Advising *advising, const Evidence *evidence, bool with_proofs)
{
	TimestampTz now = GetCurrentTimestamp();
	StringInfo json = makeStringInfo();
	List *all_served = NIL;
	ListCell *cell;

	Assert(!advising->estimated);
	put(json, NULL, "{");
	put_string(json, "version", IDXADVISE_VERSION);
	put_string(json, "database", evidence_database());
	put_time(json, "generated_at", now - now % USECS_PER_SEC);
	put_strings(json, "lines", report_lines(advising));
	put(json, "advice", "[");
	foreach (cell, advising->advice)
	{
		const Advice *advice = lfirst(cell);
		int rank = foreach_current_index(cell) + 1;
		List *served = served_by(advice);
		Proof proof = {0};

		if (with_proofs)
			proof = prove_advice(evidence, advice, rank, list_length(advising->advice));
		put(json, NULL, "{");
		put_number(json, "rank", rank);
		put_columns(json, advice);
		put_statements(json, advice, served, &proof);
		appendStringInfoChar(json, '}');
		all_served = list_concat(all_served, served);
	}
	appendStringInfoChar(json, ']');
	put(json, "unadvised", "[");
	for (const StatementInfo *info = advising->statements;
		 info < advising->statements + advising->nstatements; info++)
		if (find_served(all_served, info->record->statement) == NULL)
		{
			open_statement(json, info->record->statement);
			put_string(json, "verdict", verdict_codes[info->verdict]);
			put_string(json, "detail", info->detail);
			appendStringInfoChar(json, '}');
		}
	appendStringInfoString(json, "]}");
	return json->data;
}
