/*
 * Chooses from one run of the advice, proves the choice if asked, and ranks it.
 *
 * The client's "report", "migration" and "apply" all start from this, so they agree on what is
 * chosen and on what helped.
 */
#include "report/overview.h"

#include <math.h>

#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/timestamp.h"

#include "advise/labels.h"
#include "outcomes/outcomes.h"
#include "prove/prove.h"
#include "prove/remedy.h"
#include "report/running.h"
#include "describe/catalog.h"
#include "search/services.h"
#include "store/database_pages.h"

/* Connections report their counts late, so the recorded pages can be ahead by up to this factor. */
#define COUNTER_LAG 1.5

void
add_run(Traffic *sum, const Measurement *run)
{
	*sum = (Traffic){sum->calls + 1, sum->pages + (double) run->pages, sum->ms + run->ms};
}

/* NULL if the proof left the statement out. */
const ProofTrial *
trial_of_record(const Proof *proof, const Record *record)
{
	foreach_ptr (const ProofTrial, trial, proof->trials)
		if (trial->record == record)
			return trial;
	return NULL;
}

/* Has the statement got the index that it lacked? */
bool
is_solved(const StatementInfo *info)
{
	return info->verdict == VERDICT_ALREADY_INDEXED && !info->index_unused;
}

/* The pages of one run fall in the proportion that is expected of the totals. */
static Suggestion *
suggest(Suggestion fields, double share_left)
{
	Suggestion *suggestion = palloc(sizeof(Suggestion));

	*suggestion = fields;
	suggestion->is_new = true;
	suggestion->running_bytes = suggestion->running_pages = suggestion->running_share = NAN;
	foreach_ptr (StatementInfo, info, suggestion->statements)
	{
		const Record *record = info->record;

		suggestion->is_new &= record->is_new;
		suggestion->before.pages +=
			(double) record->statement->pages / (double) Max(record->calls, 1);
	}
	suggestion->after.pages = ceil(suggestion->before.pages * share_left);
	suggestion->before.pages = rint(suggestion->before.pages);
	return suggestion;
}

static Suggestion *
suggest_index(const Advice *advice)
{
	const Table *table = &advice->table->search;
	const char *heading =
		index_heading(advice->targets != NIL ? NULL : table->schema, table->name, advice->index);

	if (advice->targets != NIL)
		heading = psprintf("%s in %d of %d tenants", heading, list_length(advice->targets),
						   list_length(advice->table->tenants));
	return suggest((Suggestion){.advice = advice,
								.id = advice->id,
								.heading = heading,
								.statements = advice->statements,
								.bytes = advice->bytes,
								.pages_saved = advice->own_pages},
				   advice->pages_after / Max(advice->pages_before, 1));
}

/* The id stands for the commands and, unless they are all that it takes, for the statement. */
static Suggestion *
suggest_remedy(const Remedy *remedy)
{
	const Statement *first = ((StatementInfo *) linitial(remedy->statements))->record->statement;
	const char *heading = psprintf("%s on %s", remedy->kind, qualified_name(remedy->table));
	const char *what =
		remedy->query == NULL && remedy->commands != NIL
			? ""
			: psprintf("%s %s " INT64_FORMAT, heading, first->role, first->statement_id);

	foreach_ptr (const char, text, remedy->commands)
		what = psprintf("%s;%s", what, text);

	double left = remedy->pages_after > 0 ? remedy->pages_after : NAN;

	return suggest((Suggestion){.remedy = remedy,
								.id = short_id(what),
								.heading = heading,
								.statements = remedy->statements,
								.pages_saved = remedy->pages_before - left},
				   left / Max(remedy->pages_before, 1));
}

static Suggestion *
find_suggestion(const List *suggestions, const char *id)
{
	foreach_ptr (Suggestion, suggestion, suggestions)
		if (strcmp(suggestion->id, id) == 0)
			return suggestion;
	return NULL;
}

/* Is it the id of an index that has been built or is kept out? */
static bool
is_settled(const Advising *advising, const char *id)
{
	for (const Table *table = advising->tables; table < advising->tables + advising->ntables;
		 table++)
		for (int i = 0; given_index(table, i) != NULL; i++)
			if (strcmp(short_id(index_heading(table->schema, table->name, *given_index(table, i))),
					   id) == 0)
				return true;
	return false;
}

/*
 * Returns the suggestions that have these ids.  A command must work again after it has done
 * its job, but a mistyped id must not let through an index that was to be skipped.
 */
static List *
named_by(const Advising *advising, const List *suggestions, const List *ids)
{
	List *named = NIL;

	foreach_ptr (const char, text, ids)
	{
		if (find_suggestion(suggestions, text) == NULL && !is_settled(advising, text))
			ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
					errmsg("no advice has the id \"%s\"", text),
					errhint("A report lists the ids. Advice can change with the evidence, the "
							"limits and the period."));
		named = lappend(named, find_suggestion(suggestions, text));
	}
	return named;
}

static void
choose(Overview *overview, const List *suggestions, Request request)
{
	List *only = named_by(overview->advising, suggestions, request.only);
	List *skip = named_by(overview->advising, suggestions, request.skip);

	foreach_ptr (Suggestion, suggestion, suggestions)
	{
		bool chosen = (only == NIL || list_member_ptr(only, suggestion)) &&
					  !list_member_ptr(skip, suggestion);
		List **list = !chosen              ? &overview->left_out
					  : suggestion->advice ? &overview->indexes
										   : &overview->remedies;

		*list = lappend(*list, suggestion);
	}
}

static void
warn_of_needs(const Overview *overview, const Suggestion *suggestion)
{
	foreach_ptr (Advice, advice, suggestion->advice->needs)
	{
		const Suggestion *needed = find_suggestion(overview->left_out, advice->id);

		if (needed != NULL)
			ereport(WARNING,
					errmsg("%s, on %s, needs %s, on %s, which is left out", suggestion->id,
						   suggestion->heading, needed->id, needed->heading),
					errhint("Without it the index gains less, or slows other statements. "
							"Choose both, or neither."));
	}
}

/* Puts the proof's figures in the place of the estimates, if it measured what it is meant for. */
static void
take_proof(Suggestion *suggestion, const Proof *proof)
{
	Traffic before = {0};
	Traffic after = {0};
	double saved = 0;

	*suggestion->proof = *proof;
	foreach_ptr (const ProofTrial, trial, proof->trials)
		saved += trial_pages_saved(trial);
	foreach_ptr (StatementInfo, info, suggestion->statements)
	{
		const ProofTrial *trial = trial_of_record(proof, info->record);

		if (trial != NULL && trial->before.measured && trial->after.measured)
		{
			add_run(&before, &trial->before);
			add_run(&after, &trial->after);
		}
		else if (proof->verdict == PROOF_NO_GAIN || proof->verdict == PROOF_UNPROVED)
			suggestion->unproved =
				psprintf("one of its statements was not measured (%s)",
						 trial ? trial->detail : "its example is another tenant's");
	}
	if (suggestion->unproved != NULL)
		suggestion->proof->verdict = PROOF_UNPROVED;
	else
		suggestion->pages_saved = saved;
	if (suggestion->unproved == NULL && before.calls > 0)
	{
		suggestion->before = before;
		suggestion->after = after;
	}

	/* Of a family of tenants, a proof builds only one's index. */
	suggestion->bytes_measured = proof->index_bytes > 0 &&
								 (suggestion->advice == NULL || suggestion->advice->targets == NIL);
	if (suggestion->bytes_measured)
		suggestion->bytes = (double) proof->index_bytes;
}

/* Gives it the verdict "unproved" and returns true, if there is a reason not to try. */
static bool
forgo_proof(Suggestion *suggestion, Request request)
{
	const Advice *advice = suggestion->advice;
	const Remedy *remedy = suggestion->remedy;
	bool ready = remedy != NULL ? remedy->query == NULL : advice->ready;

	if ((remedy != NULL && !request.prove_remedies) || (!ready && !request.prove_not_ready))
		suggestion->unproved = "no proof of it was asked for";
	else if (remedy != NULL)
		suggestion->unproved = why_unprovable(remedy);
	else
		suggestion->unproved = why_no_proof_on(advice->table->relid);
	suggestion->proof = palloc(sizeof(Proof));
	*suggestion->proof = (Proof){.verdict = PROOF_UNPROVED};
	return suggestion->unproved != NULL;
}

static int
by_proof(const ListCell *left, const ListCell *right)
{
	const Suggestion *a = lfirst(left);
	const Suggestion *b = lfirst(right);

	ORDER_BY(COMPARE(a->proof->verdict, b->proof->verdict));
	ORDER_BY(COMPARE(isnan(a->pages_saved) != 0, isnan(b->pages_saved) != 0));
	ORDER_BY(COMPARE(b->pages_saved, a->pages_saved));
	return strcmp(a->id, b->id);
}

static void
prove_suggestions(Overview *overview, Request request)
{
	int level = NewGUCNestLevel();
	List *wanted = NIL;
	List *ddls = NIL;

	/* The advice was deparsed for this path. */
	guard_set("search_path", "pg_catalog, pg_temp");

	/* Of two indexes that do the same work the first is kept, so the ready ones come first. */
	for (int ready = 1; ready >= 0; ready--)
		foreach_ptr (Suggestion, index, overview->indexes)
		{
			if (index->advice->ready != ready || forgo_proof(index, request))
				continue;
			wanted = lappend(wanted, index);
			ddls = lappend(ddls, (char *) index->advice->ddl);
		}
	if (ddls != NIL)
		ereport(NOTICE, errmsg_plural("proving %d index; writes to its table wait meanwhile",
									  "proving %d indexes; writes to their tables wait meanwhile",
									  list_length(ddls), list_length(ddls)));

	const Proof *proofs = prove(overview->evidence, ddls, false);

	foreach_ptr (Suggestion, suggestion, wanted)
		take_proof(suggestion, &proofs[foreach_current_index(suggestion)]);
	foreach_ptr (Suggestion, suggestion, overview->remedies)
	{
		if (forgo_proof(suggestion, request))
			continue;
		ereport(NOTICE, errmsg("proving the remedy %s", suggestion->heading));

		Proof proof = prove_remedy(overview->evidence, suggestion->remedy);

		take_proof(suggestion, &proof);
	}
	AtEOXact_GUC(true, level);
	list_sort(overview->indexes, by_proof);
	list_sort(overview->remedies, by_proof);
}

/* The server's count is of use only if it has run on since the oldest record noted it. */
static void
find_database_share(Overview *overview)
{
	const Evidence *evidence = overview->evidence;
	int64 at_start = PG_INT64_MAX;

	for (const Record *record = evidence->statements;
		 record < evidence->statements + evidence->nstatements; record++)
	{
		overview->recorded_pages += (double) record->statement->pages;
		at_start = Min(at_start, record->database_pages);
	}

	const PgStat_StatDBEntry *counters = pgstat_fetch_stat_dbentry(MyDatabaseId);
	double touched = (double) (database_pages() - at_start);

	overview->database_share = NAN;
	if (at_start > 0 && (counters == NULL || counters->stat_reset_timestamp <= evidence->since) &&
		overview->recorded_pages < COUNTER_LAG * touched)
		overview->database_share = Min(overview->recorded_pages / touched, 1);
}

/* Those that call for action come first: an index that has vanished, or that slows statements. */
static List *
ordered_outcomes(void)
{
	List *urgent = NIL;
	List *others = NIL;

	foreach_ptr (IndexOutcome, outcome, index_outcomes())
	{
		if (outcome->state == INDEX_VANISHED ||
			(outcome->state == INDEX_PRESENT && outcome->status == TRAFFIC_SLOWER))
			urgent = lappend(urgent, outcome);
		else
			others = lappend(others, outcome);
	}
	return list_concat(urgent, others);
}

/* The advice must be that of this evidence, with its verdicts and remedies. */
Overview *
overview_make(const Advising *advising, const Evidence *evidence, Request request)
{
	Overview *overview = palloc(sizeof(Overview));
	List *suggestions = NIL;

	Assert(!advising->estimated);
	*overview = (Overview){advising, evidence, request.prove, .outcomes = ordered_outcomes()};
	find_database_share(overview);
	foreach_ptr (const Advice, advice, advising->advice)
		suggestions = lappend(suggestions, suggest_index(advice));
	foreach_ptr (const Remedy, remedy, advising->remedies)
		suggestions = lappend(suggestions, suggest_remedy(remedy));
	choose(overview, suggestions, request);
	foreach_ptr (const Suggestion, suggestion, overview->indexes)
		warn_of_needs(overview, suggestion);
	if (request.prove)
		prove_suggestions(overview, request);
	add_running_totals(overview->indexes, overview->proved ? NIL : overview->left_out);
	return overview;
}
