/* Says what two measurements of a statement show, and what all those of one index do. */
#include "prove/trial.h"

#include "evidence/traffic.h"

const char *const trial_status_names[] = {[TRIAL_SKIPPED] = "skipped",
										  [TRIAL_FAILED] = "failed",
										  [TRIAL_SLOWER] = "slower",
										  [TRIAL_UNCHANGED] = "unchanged",
										  [TRIAL_FASTER] = "faster"};

const char *const proof_verdict_names[] = {[PROOF_HELPS] = "helps",
										   [PROOF_UNPROVED] = "unproved",
										   [PROOF_NO_GAIN] = "no_gain",
										   [PROOF_HARMS] = "harms"};

/* Returns -1 if the figure clearly fell, 1 if it clearly rose, and otherwise 0. */
static int
change(double before, double after, double factor, double margin)
{
	return (after > before * factor + margin) - (before > after * factor + margin);
}

/*
 * Time decides where it is clear: an index scan that revisits pages counts more
 * of them than the sort that it replaces.  If the index is unused, time is noise.
 */
static TrialStatus
compare(const ProofTrial *trial)
{
	const Measurement *before = &trial->before;
	const Measurement *after = &trial->after;
	int sign = trial->index_used ? change(before->ms, after->ms, TIME_FACTOR, TIME_MARGIN_MS) : 0;

	if (sign == 0)
		sign = change((double) before->pages, (double) after->pages, PAGES_FACTOR, PAGES_MARGIN);
	if (sign == 0)
		return TRIAL_UNCHANGED;
	return sign < 0 ? TRIAL_FASTER : TRIAL_SLOWER;
}

/* A run that was stopped would have taken at least its limit. */
static void
conclude_stopped(ProofTrial *trial)
{
	const Measurement *other = trial->before.stopped ? &trial->after : &trial->before;
	const char *side = trial->before.stopped ? "without" : "with";
	int limit_ms = replay_limit_ms(trial->record);

	trial->detail = psprintf("it was stopped after %d ms %s %s", limit_ms,
							 other->stopped ? "both without and with" : side, trial->change);
	if (other->stopped || change(other->ms, limit_ms, TIME_FACTOR, TIME_MARGIN_MS) <= 0)
		trial->status = TRIAL_FAILED;
	else
		trial->status = trial->before.stopped ? TRIAL_FASTER : TRIAL_SLOWER;
}

/* Sets the status.  A statement that failed or was refused at first is not run again. */
void
trial_conclude(ProofTrial *trial)
{
	const Measurement *last = has_run(&trial->before) ? &trial->after : &trial->before;

	trial->detail = NULL;
	if (trial->difference != NULL)
	{
		trial->status = TRIAL_FAILED;
		trial->detail = psprintf("%s changes its result: %s", trial->change, trial->difference);
	}
	else if (last->stopped || (last->measured && trial->before.stopped))
		conclude_stopped(trial);
	else if (last->measured)
		trial->status = compare(trial);
	else
	{
		trial->status = last->failure != NULL ? TRIAL_FAILED : TRIAL_SKIPPED;
		trial->detail = last->failure != NULL ? last->failure : last->refusal;
	}
}

/* Is the statement slower after the change, or does it fail only then? */
bool
trial_shows_harm(const ProofTrial *trial)
{
	return trial->status == TRIAL_SLOWER ||
		   (trial->status == TRIAL_FAILED && trial->before.measured);
}

/*
 * How many replays stand for the statement's recorded calls.  The example is the worst of those,
 * so as many replays as calls could add up to more pages than were ever touched.
 */
static double
weight_of(const ProofTrial *trial)
{
	double recorded = (double) trial->record->statement->pages;
	double calls = (double) trial->record->calls;

	if (recorded == 0 || trial->initial.pages == 0)
		return calls;
	return Min(calls, recorded / (double) trial->initial.pages);
}

/* The pages of all recorded calls, on one side of a trial.  A stopped run has those recorded. */
double
pages_of_calls(const ProofTrial *trial, const Measurement *side)
{
	return side->measured ? weight_of(trial) * (double) side->pages
						  : (double) trial->record->statement->pages;
}

/* Over all recorded calls.  Only a clear change counts. */
double
trial_pages_saved(const ProofTrial *trial)
{
	if (trial->status != TRIAL_FASTER && trial->status != TRIAL_SLOWER)
		return 0;
	return pages_of_calls(trial, &trial->before) - pages_of_calls(trial, &trial->after);
}

/* A change that slows one statement helps only if the others save more, in pages and in time. */
ProofVerdict
verdict_of_trials(const List *trials)
{
	ProofVerdict verdict = PROOF_UNPROVED;
	bool slows = false;
	double pages = 0;
	double ms = 0;

	foreach_ptr (const ProofTrial, trial, trials)
	{
		double ms_before =
			trial->before.stopped ? replay_limit_ms(trial->record) : trial->before.ms;

		if (trial_shows_harm(trial) && (trial->status == TRIAL_FAILED || trial->after.stopped))
			return PROOF_HARMS;
		if (trial->status == TRIAL_UNCHANGED && verdict == PROOF_UNPROVED)
			verdict = PROOF_NO_GAIN;
		if (trial->status != TRIAL_FASTER && trial->status != TRIAL_SLOWER)
			continue;
		if (trial->status == TRIAL_FASTER)
			verdict = PROOF_HELPS;
		slows |= trial->status == TRIAL_SLOWER;
		pages += trial_pages_saved(trial);
		ms += weight_of(trial) * (ms_before - trial->after.ms);
	}
	return slows && (verdict != PROOF_HELPS || pages <= 0 || ms <= 0) ? PROOF_HARMS : verdict;
}
