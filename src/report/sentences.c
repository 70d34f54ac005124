/* Words what a report concludes, so that all its formats say the same. */
#include "report/sentences.h"

#include <math.h>

#include "pgtime.h"
#include "utils/datetime.h"
#include "utils/timestamp.h"

#include "config/settings.h"
#include "config/watch.h"
#include "describe/deparse.h"
#include "profile/imported.h"
#include "store/evidence.h"
#include "store/visible.h"

const char *
before_and_after(Traffic before, Traffic after)
{
	return psprintf("%s pages and %s ms before, and %s pages and %s ms after",
					figure_text(before.pages), figure_text(before.ms), figure_text(after.pages),
					figure_text(after.ms));
}

static const char *
to_the_minute(TimestampTz time)
{
	pg_time_t seconds = timestamptz_to_time_t(time);
	char text[MAXDATELEN];

	pg_strftime(text, sizeof(text), "%Y-%m-%d %H:%M %Z", pg_localtime(&seconds, session_timezone));
	return pstrdup(text);
}

static int
count_with(const List *suggestions, ProofVerdict verdict)
{
	int count = 0;

	foreach_ptr (Suggestion, suggestion, suggestions)
		count += suggestion->proof->verdict == verdict;
	return count;
}

static char *
tally(const List *suggestions, const char *one, const char *many)
{
	int unproved = count_with(suggestions, PROOF_UNPROVED);

	return psprintf("Measured: %d of %s helped%s.", count_with(suggestions, PROOF_HELPS),
					counted(list_length(suggestions), one, many),
					unproved > 0 ? psprintf(", and %d could not be proved", unproved) : "");
}

/* Adds up one run of each statement that an index changed, without all that help and with them. */
static const char *
measured_total(const Overview *overview)
{
	int helping = count_with(overview->indexes, PROOF_HELPS); /* they come first */
	List *seen = NIL;
	Traffic before = {0};
	Traffic after = {0};

	for (int i = 0; i < helping; i++)
		foreach_ptr (const ProofTrial, trial,
					 ((Suggestion *) list_nth(overview->indexes, i))->proof->trials)
		{
			if (trial->status == TRIAL_UNCHANGED || !trial->initial.measured ||
				!trial->after.measured || list_member_ptr(seen, trial->record))
				continue;
			seen = lappend(seen, (void *) trial->record);
			add_run(&before, &trial->initial);
			add_run(&after, &trial->after);
		}
	if (seen == NIL)
		return "";
	return psprintf(" One run of the %s that changed took %s.",
					list_length(seen) == 1 ? "statement"
										   : counted(list_length(seen), "statement", "statements"),
					before_and_after(before, after));
}

static List *
add_measured(List *sentences, const Overview *overview)
{
	if (overview->indexes != NIL)
		sentences =
			lappend(sentences, psprintf("%s%s", tally(overview->indexes, "index", "indexes"),
										measured_total(overview)));
	if (overview->remedies != NIL)
		sentences = lappend(sentences, tally(overview->remedies, "remedy", "remedies"));
	return sentences;
}

/* For a period before which there is more evidence. */
static char *
news(const Overview *overview)
{
	int statements = 0;
	int indexes = 0;

	for (int s = 0; s < overview->evidence->nstatements; s++)
		statements += overview->evidence->statements[s].is_new;
	foreach_ptr (Suggestion, suggestion, overview->indexes)
		indexes += suggestion->is_new;
	if (statements == 0)
		return "No statement is new in this period.";
	return psprintf("New in this period: %s%s.", counted(statements, "statement", "statements"),
					indexes > 0
						? psprintf(", and %s", counted(indexes, "advised index", "advised indexes"))
						: "");
}

static List *
add_evidence(List *sentences, const Overview *overview)
{
	const char *pages = counted(overview->recorded_pages, "page", "pages");

	sentences = lappend(sentences, psprintf("The evidence runs from %s to %s.",
											to_the_minute(overview->evidence->since),
											to_the_minute(overview->evidence->until)));
	if (overview->evidence->faded)
		sentences = lappend(sentences, news(overview));
	if (isnan(overview->database_share))
		return lappend(sentences, psprintf("The recorded statements touched %s; their share of the "
										   "database's page reads is not known.",
										   pages));
	return lappend(sentences, psprintf("The recorded statements touched %s, %s of the database's "
									   "page reads since the evidence began.",
									   pages, as_percent(overview->database_share)));
}

static List *
add_outcomes(List *sentences, const Overview *overview)
{
	const Advising *advising = overview->advising;
	int solved = 0;
	int slower = 0;
	int vanished = 0;

	for (int s = 0; s < advising->nstatements; s++)
		solved += is_solved(&advising->statements[s]);
	foreach_ptr (const IndexOutcome, outcome, overview->outcomes)
	{
		slower += outcome->state == INDEX_PRESENT && outcome->status == TRAFFIC_SLOWER;
		vanished += outcome->state == INDEX_VANISHED;
	}
	if (solved > 0)
		sentences = lappend(sentences, psprintf("%s that wasted rows %s an index now.",
												counted(solved, "statement", "statements"),
												solved == 1 ? "has" : "have"));
	if (slower > 0)
		sentences =
			lappend(sentences, psprintf("%s made statements slower.",
										counted(slower, "new index has", "new indexes have")));
	if (vanished > 0)
		sentences = lappend(sentences, psprintf("%s that helped %s vanished.",
												counted(vanished, "index", "indexes"),
												vanished == 1 ? "has" : "have"));
	return sentences;
}

/* Two schemas with the same table are as likely a copy and its original. */
#define FEWEST_LOOKALIKES 3

static List *
add_tenant_hint(List *sentences, const Advising *advising)
{
	for (int t = 0; t < advising->ntables && setting_tenant_schemas[0] == '\0'; t++)
	{
		int count = count_lookalikes(advising->tables[t].profile->relid);

		if (count >= FEWEST_LOOKALIKES)
			return lappend(
				sentences,
				psprintf("%d schemas have the same table %s. If each is a tenant's, set "
						 "pg_idxadvise.tenant_schemas to get one piece of advice for all.",
						 count, quote_name(NULL, advising->tables[t].name)));
	}
	return sentences;
}

/* Returns the strings that a report opens with. */
List *
summary_sentences(const Overview *overview)
{
	int statements = overview->advising->nstatements;
	int indexes = list_length(overview->indexes);
	int remedies = list_length(overview->remedies);
	List *sentences = overview->proved ? add_measured(NIL, overview) : NIL;

	sentences = lappend(sentences,
						psprintf("%s advised for database %s%s, from %s.",
								 indexes > 0 ? counted(indexes, "index", "indexes") : "No index",
								 quote_name(NULL, evidence_database()),
								 remedies > 0 ? psprintf(", %s %s", indexes > 0 ? "and" : "but",
														 counted(remedies, "remedy", "remedies"))
											  : "",
								 counted(statements, "wasteful statement", "wasteful statements")));
	if (overview->left_out != NIL)
		sentences = lappend(sentences,
							psprintf("Left out as asked: %s.",
									 counted(list_length(overview->left_out),
											 "other piece of advice", "other pieces of advice")));
	sentences = add_tenant_hint(add_outcomes(sentences, overview), overview->advising);
	if (statements > 0)
		return add_evidence(sentences, overview);
	if (overview->evidence->faded)
		return lappend(sentences, "Statements that wasted rows were recorded only before this "
								  "period, which pg_idxadvise.max_age or --since sets.");
	if (remedies > 0 || imported_source() != NULL)
		return sentences;

	Watched watched = who_is_watched();

	sentences = lappend(sentences,
						watched.database || watched.roles.count > 0
							? "No statement has wasted rows so far. New connections are watched; "
							  "ask again when the application has run for a while."
							: "Run the slow statements in this connection, or call "
							  "idx_advice_watch() and reconnect the application; then ask again.");
	return sees_every_role() ? sentences : lappend(sentences, ONLY_OWN_STATEMENTS);
}

/* Is a rewrite's result known to be that of its original? */
static const char *
on_rows(const Suggestion *suggestion)
{
	if (suggestion->remedy == NULL || suggestion->remedy->query == NULL)
		return "";

	const StatementInfo *info = linitial(suggestion->statements);
	const ProofTrial *trial = trial_of_record(suggestion->proof, info->record);

	if (trial->status == TRIAL_FAILED)
		return "";
	return trial->before.digest.taken && trial->after.digest.taken
			   ? "; the rows agree"
			   : "; the rows could not be compared";
}

/* Without a full stop.  NULL if no proof was asked for. */
const char *
proof_sentence(const Suggestion *suggestion)
{
	static const char *const verdicts[] = {[PROOF_HELPS] = "it helps",
										   [PROOF_NO_GAIN] = "it adds nothing",
										   [PROOF_HARMS] = "it does harm"};
	int counts[TRIAL_FASTER + 1] = {0};
	StringInfoData text;

	if (suggestion->proof == NULL)
		return NULL;
	if (suggestion->proof->verdict == PROOF_UNPROVED)
		return psprintf("not proved: %s", suggestion->unproved);
	foreach_ptr (ProofTrial, trial, suggestion->proof->trials)
		counts[trial->status]++;
	initStringInfo(&text);
	for (int status = TRIAL_FASTER; status >= 0; status--)
		if (counts[status] > 0)
			appendStringInfo(&text, "%s%s %s", text.len > 0 ? ", " : "",
							 text.len > 0 ? format_count(counts[status])
										  : counted(counts[status], "statement", "statements"),
							 trial_status_names[status]);
	return psprintf("%s: %s%s", verdicts[suggestion->proof->verdict], text.data,
					on_rows(suggestion));
}

/* Without a full stop. */
const char *
outcome_sentence(const IndexOutcome *outcome)
{
	const char *verbs[] = {"saved ", "added "};
	bool more_pages = outcome->pages_saved < 0;
	bool more_time = outcome->ms_saved < 0;
	const char *figures = psprintf(
		"%s %s%s and %s%s ms", outcome->state == INDEX_PRESENT ? "has" : "had", verbs[more_pages],
		counted(fabs(outcome->pages_saved), "page", "pages"),
		more_time == more_pages ? "" : verbs[more_time], format_count(fabs(outcome->ms_saved)));

	if (outcome->state == INDEX_VANISHED)
		return psprintf("it helped, and has vanished; it %s. To build it again without blocking "
						"writes, pass its DDL to idx_advice_rollout()",
						figures);
	if (outcome->state == INDEX_DROPPED)
		return psprintf("it did harm, is dropped, and will not be advised again; it %s", figures);
	if (outcome->status == TRAFFIC_NOT_RUN)
		return "its statements have not yet run often enough to tell";
	if (outcome->status == TRAFFIC_UNCHANGED)
		return "it has made no clear difference";
	return psprintf("its statements are %s; it %s", traffic_change_names[outcome->status], figures);
}
