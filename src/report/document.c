/*
 * Writes one run of the advice as a JSON document; docs/client.md lists its keys.
 *
 * The store changes while an application runs, so two runs can advise differently.  All that a
 * report shows therefore comes from here: the text, the figures, the verdicts and the proofs.
 */
#include "report/document.h"

#include <math.h>

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "advise/summary.h"
#include "advise/verdicts.h"
#include "describe/deparse.h"
#include "report/put_json.h"
#include "report/sentences.h"
#include "report/text.h"
#include "rollout/existing.h"
#include "sqltext/excerpt.h"
#include "store/evidence.h"

/* The records of one statement, added up over the roles that ran it. */
typedef struct Served
{
	const Statement *statement;
	double calls;
	double ms;
	double pages;
	bool is_new;
} Served;

/* Opens a statement's object.  Its id has 64 bits, which a double would not keep. */
static void
open_statement(StringInfo json, int64 id, const char *query)
{
	put_json(json, NULL, "{");
	put_json(json, "statement_id", psprintf(INT64_FORMAT, id));
	put_string(json, "query", query);
	put_string(json, "excerpt", statement_excerpt(query));
}

/* Writes the trial, which may be NULL, as a row of idx_advice_prove(). */
static void
put_proof(StringInfo json, const Suggestion *suggestion, const ProofTrial *trial)
{
	put_json(json, "proof", trial ? "{" : "null");
	if (trial == NULL)
		return;

	const Measurement *before = &trial->before;
	const Measurement *after = &trial->after;

	put_string(json, "status", trial_status_names[trial->status]);
	put_json(json, "index_used",
			 !after->measured || suggestion->remedy ? "null"
			 : trial->index_used                    ? "true"
													: "false");
	put_number(json, "pages_before", before->measured ? (double) before->pages : NAN);
	put_number(json, "pages_after", after->measured ? (double) after->pages : NAN);
	put_number(json, "ms_before", before->measured ? rint(1000 * before->ms) / 1000 : NAN);
	put_number(json, "ms_after", after->measured ? rint(1000 * after->ms) / 1000 : NAN);
	put_number(json, "index_bytes", (double) suggestion->proof->index_bytes);
	put_string(json, "detail", trial->detail);
	appendStringInfoChar(json, '}');
}

/* Each role's run of a statement has a trial.  Returns the one with most pages left, or NULL. */
static const ProofTrial *
trial_of(const Proof *proof, const Statement *statement)
{
	const ProofTrial *worst = NULL;

	foreach_ptr (const ProofTrial, trial, proof ? proof->trials : NIL)
		if (trial->record->statement->statement_id == statement->statement_id &&
			(worst == NULL || !worst->after.measured ||
			 (trial->after.measured && trial->after.pages > worst->after.pages)))
			worst = trial;
	return worst;
}

static Served *
find_served(const List *served, const Statement *statement)
{
	CHECK_FOR_INTERRUPTS();
	foreach_ptr (Served, each, served)
		if (each->statement->statement_id == statement->statement_id)
			return each;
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
served_by(const Suggestion *suggestion)
{
	List *list = NIL;

	foreach_ptr (StatementInfo, info, suggestion->statements)
	{
		const Record *record = info->record;
		Served *served = find_served(list, record->statement);

		if (served == NULL)
		{
			served = palloc0(sizeof(Served));
			served->statement = record->statement;
			served->is_new = true;
			list = lappend(list, served);
		}
		served->is_new &= record->is_new;
		served->calls += (double) record->calls;
		served->ms += (double) record->statement->microseconds / 1000;
		served->pages += (double) record->statement->pages;
	}
	list_sort(list, slowest_first);
	return list;
}

/* Opens the object of an index or a remedy, with the keys that both have. */
static void
open_suggestion(StringInfo json, const Suggestion *suggestion, int rank)
{
	const Proof *proof = suggestion->proof;

	put_json(json, NULL, "{");
	put_number(json, "rank", rank);
	put_string(json, "advice_id", suggestion->id);
	put_string(json, "heading", suggestion->heading);
	put_bool(json, "is_new", suggestion->is_new);
	put_number(json, "pages_saved", rint(suggestion->pages_saved));
	put_number(json, "pages_before", suggestion->before.pages);
	put_number(json, "pages_after", suggestion->after.pages);
	put_bool(json, "proved", is_measured(suggestion));
	put_string(json, "proof_verdict", proof ? proof_verdict_names[proof->verdict] : NULL);
	put_string(json, "proof_summary", proof_sentence(suggestion));
	put_number(json, "index_bytes", suggestion->bytes_measured ? suggestion->bytes : NAN);
	put_json(json, "statements", "[");
	foreach_ptr (const Served, served, served_by(suggestion))
	{
		open_statement(json, served->statement->statement_id, served->statement->query);
		put_number(json, "calls", served->calls);
		put_number(json, "total_ms", served->ms);
		put_number(json, "pages", served->pages);
		put_bool(json, "is_new", served->is_new);
		put_proof(json, suggestion, trial_of(proof, served->statement));
		appendStringInfoChar(json, '}');
	}
	appendStringInfoChar(json, ']');
	put_json(json, "slows", "[");
	foreach_ptr (const ProofTrial, trial, proof ? proof->trials : NIL)
	{
		const Statement *statement = trial->record->statement;

		if (!trial_shows_harm(trial))
			continue;
		open_statement(json, statement->statement_id, statement->query);
		put_proof(json, suggestion, trial);
		appendStringInfoChar(json, '}');
	}
	appendStringInfoChar(json, ']');
}

static List *
index_names(const char *schema, const List *indexes)
{
	List *names = NIL;

	foreach_oid (indexid, indexes)
	{
		const char *name = get_rel_name(indexid);

		/* Nothing keeps it from being dropped meanwhile. */
		if (name != NULL)
			names = lappend(names, quote_qualified_identifier(schema, name));
	}
	return names;
}

static void
put_tenants(StringInfo json, const Advice *advice)
{
	put_json(json, "tenants", "[");
	foreach_ptr (Target, target, advice->targets)
	{
		const char *schema = target->tenant->schema;

		put_json(json, NULL, "{");
		put_string(json, "table_name",
				   quote_qualified_identifier(schema, advice->table->search.name));
		put_string(json, "ddl", advice_ddl(advice, schema, target->tenant->relid));
		put_strings(json, "replaces", index_names(schema, target->replaces));
		appendStringInfoChar(json, '}');
	}
	appendStringInfoChar(json, ']');
}

/* Writes the columns of idx_advice().  Relations are qualified, whatever the search path. */
static void
put_columns(StringInfo json, const Advice *advice)
{
	const char *schema = advice->schema;
	const ScanCounts *worst = &advice->worst->counts;

	put_string(json, "table_name", quote_qualified_identifier(schema, advice->table->search.name));
	put_string(json, "index_columns", deparse_keys(advice->index.keys, advice->index.nkeys, true));
	put_string(json, "reason", advice->reason);
	put_number(json, "calls", (double) advice->calls);
	put_number(json, "rows_removed", (double) advice->rows_removed);
	put_time(json, "last_seen", advice->last_seen);
	put_number(json, "est_speedup", advice->speedup);
	put_number(json, "est_saved_ms", advice->saved_ms);
	put_number(json, "est_bytes", advice->bytes);
	put_strings(json, "replaces", index_names(schema, advice->replaces));
	put_bool(json, "ready", advice->ready);
	put_string(json, "caveat", advice->caveat);
	put_string(json, "ddl", advice->ddl);
	put_number(json, "est_own_pages", rint(advice->own_pages));
	put_strings(json, "needs", needed_names(advice, schema));

	/* These are drawn beside the reason, so they must be the figures that it gives. */
	put_number(json, "rows_read", rint((double) worst->rows_read / (double) Max(worst->calls, 1)));
	put_number(json, "rows_kept", rint((double) worst->rows_kept / (double) Max(worst->calls, 1)));
}

static void
put_index(StringInfo json, const Suggestion *index, int rank)
{
	open_suggestion(json, index, rank);
	put_columns(json, index->advice);
	put_tenants(json, index->advice);
	put_bool(json, "distributed", is_distributed(index->advice->table->relid));
	put_number(json, "total_pages_before", rint(index->advice->pages_before));
	put_number(json, "total_pages_after", ceil(index->advice->pages_after));
	put_number(json, "running_bytes", index->running_bytes);
	put_number(json, "running_pages_saved", index->running_pages);
	put_number(json, "running_share", index->running_share);
	appendStringInfoChar(json, '}');
}

/* Has the columns of idx_advice_remedies(). */
static void
put_remedy(StringInfo json, const Suggestion *suggestion, int rank)
{
	const Remedy *remedy = suggestion->remedy;

	open_suggestion(json, suggestion, rank);
	put_string(json, "kind", remedy->kind);
	put_string(json, "table_name", qualified_name(remedy->table));
	put_string(json, "reason", remedy->reason);
	put_strings(json, "commands", remedy->commands);
	put_string(json, "query", remedy->query);
	put_string(json, "condition_before", remedy->before);
	put_string(json, "condition_after", remedy->after);
	put_number(json, "est_speedup", remedy_speedup(remedy) > 0 ? remedy_speedup(remedy) : NAN);
	put_bool(json, "blocks", remedy->effect == EFFECT_BLOCKING);
	appendStringInfoChar(json, '}');
}

static void
put_traffic(StringInfo json, const char *side, Traffic traffic, bool known)
{
	Traffic each = traffic_per_call(traffic);

	put_number(json, psprintf("calls_%s", side), traffic.calls);
	put_number(json, psprintf("pages_%s", side), known ? rint(10 * each.pages) / 10 : NAN);
	put_number(json, psprintf("ms_%s", side), known ? rint(1000 * each.ms) / 1000 : NAN);
}

static void
put_outcome(StringInfo json, const IndexOutcome *outcome)
{
	put_json(json, NULL, "{");
	put_string(json, "table_name", quote_qualified_identifier(outcome->schema, outcome->table));
	put_string(json, "index_name", quote_qualified_identifier(outcome->schema, outcome->name));
	put_string(json, "ddl", outcome->ddl);
	put_string(json, "index_state", index_state_names[outcome->state]);
	put_string(json, "index_status", traffic_change_names[outcome->status]);
	put_time(json, "first_seen", outcome->first_seen);
	put_number(json, "pages_saved", rint(outcome->pages_saved));
	put_number(json, "ms_saved", rint(outcome->ms_saved));
	put_string(json, "summary", outcome_sentence(outcome));
	put_json(json, "statements", "[");
	foreach_ptr (const StatementOutcome, statement, outcome->statements)
	{
		open_statement(json, statement->statement_id, statement->query);
		put_string(json, "status", traffic_change_names[statement->status]);
		put_bool(json, "index_used", statement->index_used);
		put_traffic(json, "before", statement->before, true);
		put_traffic(json, "after", statement->after, statement->status != TRAFFIC_NOT_RUN);
		appendStringInfoChar(json, '}');
	}
	appendStringInfoString(json, "]}");
}

/* Writes the statements for which there is no advice, be it chosen or left out. */
static void
put_unadvised(StringInfo json, const Overview *overview)
{
	const Advising *advising = overview->advising;
	List *served = NIL;

	foreach_ptr (
		const Suggestion, suggestion,
		list_concat(list_concat_copy(overview->indexes, overview->remedies), overview->left_out))
		served = list_concat(served, served_by(suggestion));
	put_json(json, "unadvised", "[");
	for (const StatementInfo *info = advising->statements;
		 info < advising->statements + advising->nstatements; info++)
		if (find_served(served, info->record->statement) == NULL)
		{
			open_statement(json, info->record->statement->statement_id,
						   info->record->statement->query);
			put_string(json, "verdict", verdict_codes[info->verdict]);
			put_string(json, "detail", info->detail);
			put_bool(json, "solved", is_solved(info));
			put_bool(json, "is_new", info->record->is_new);
			appendStringInfoChar(json, '}');
		}
	appendStringInfoChar(json, ']');
}

char *
report_document(const Overview *overview)
{
	TimestampTz now = GetCurrentTimestamp();
	StringInfo json = makeStringInfo();

	put_json(json, NULL, "{");
	put_string(json, "version", IDXADVISE_VERSION);
	put_string(json, "database", evidence_database());
	put_time(json, "generated_at", now - now % USECS_PER_SEC);
	put_time(json, "period_start", overview->evidence->since);
	put_time(json, "period_end", overview->evidence->until);
	put_number(json, "wasteful_statements", overview->advising->nstatements);
	put_number(json, "recorded_pages", overview->recorded_pages);
	put_number(json, "database_share", overview->database_share);
	put_strings(json, "summary", summary_sentences(overview));
	put_strings(json, "lines", report_lines(overview));
	put_json(json, "advice", "[");
	foreach_ptr (const Suggestion, suggestion, overview->indexes)
		put_index(json, suggestion, foreach_current_index(suggestion) + 1);
	appendStringInfoChar(json, ']');
	put_json(json, "remedies", "[");
	foreach_ptr (const Suggestion, each, overview->remedies)
		put_remedy(json, each, foreach_current_index(each) + 1);
	appendStringInfoChar(json, ']');
	put_json(json, "outcomes", "[");
	foreach_ptr (const IndexOutcome, outcome, overview->outcomes)
		put_outcome(json, outcome);
	appendStringInfoChar(json, ']');
	put_unadvised(json, overview);
	appendStringInfoChar(json, '}');
	return json->data;
}
