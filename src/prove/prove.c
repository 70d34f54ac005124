/*
 * Proves a set of indexes: builds them together, and finds what each adds to the others.
 *
 * Every statement that reads one of the tables is replayed without the set and with it, and then
 * with one index hidden at a time.  Two indexes that do the same work would each seem to add
 * nothing.  So those that do not help are hidden for good one by one, the least wanted first,
 * and the others are weighed again.
 */
#include "prove/prove.h"

#include "utils/snapmgr.h"

typedef struct Member
{
	const char *ddl;
	Bitmapset *readers; /* the statements that read its table, as positions in Proving.totals */
	Wanted wanted;
	Built built;
	Proof *proof; /* has a trial for each reader, in their order */
} Member;

typedef struct Proving
{
	const Evidence *evidence;
	Stage stage;
	List *waiting; /* Members */
	List *shown;   /* those being proved, less any that are hidden for good */
	int ntotals;
	ProofTrial *totals; /* for each statement: without any index, and with those shown */
} Proving;

/* Guarded work.  It checks every index before the first is built. */
static void
find_readers(void *argument)
{
	Proving *proving = argument;
	const Evidence *evidence = proving->evidence;

	guard_limit_lock_waits();
	guard_set("client_min_messages", "warning"); /* each is read again before its build */
	foreach_ptr (Member, member, proving->waiting)
	{
		member->proof->table = wanted_index(member->ddl, true).relid;
		if (why_no_proof_on(member->proof->table) != NULL)
			ereport(
				ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("%s", why_no_proof_on(member->proof->table)),
				is_hypertable(member->proof->table)
					? errhint("Build it with \"pg_idxadvise apply --verify\", which judges it by "
							  "real traffic.")
					: errhint("idx_advice_explain() shows the plans that a shard would run."));
	}
	for (int s = 0; s < evidence->nstatements + evidence->nat_risk; s++)
	{
		const Record *record = s < evidence->nstatements
								   ? &evidence->statements[s]
								   : &evidence->at_risk[s - evidence->nstatements];
		List *tables = replay_tables(record->statement);

		APPEND(proving->totals, proving->ntotals) = (ProofTrial){record, "the index"};
		foreach_ptr (Member, member, proving->waiting)
		{
			if (!list_member_oid(tables, whole_of(member->proof->table)))
				continue;
			member->readers = bms_add_member(member->readers, s);
			member->proof->trials = lappend(member->proof->trials, palloc0(sizeof(ProofTrial)));
		}
	}
}

static Bitmapset *
readers_of(const List *members)
{
	Bitmapset *readers = NULL;

	foreach_ptr (Member, member, members)
		readers = bms_add_members(readers, member->readers);
	return readers;
}

/*
 * Takes the next waiting index, with all that statements link to it.  Each such group is proved
 * and rolled back by itself, so that the writers of other tables need not wait.
 */
static List *
take_group(Proving *proving)
{
	List *group = list_make1(linitial(proving->waiting));

	for (int size = 0; list_length(group) > size;)
	{
		Bitmapset *readers = readers_of(group);

		size = list_length(group);
		group = NIL;
		foreach_ptr (Member, member, proving->waiting)
			if (foreach_current_index(member) == 0 || bms_overlap(readers, member->readers))
				group = lappend(group, member);
	}
	proving->waiting = list_difference_ptr(proving->waiting, group);
	return group;
}

/* NULL if the statement does not read the index's table. */
static ProofTrial *
trial_of(const Member *member, int s)
{
	int position = bms_member_index(member->readers, s);

	return position < 0 ? NULL : list_nth(member->proof->trials, position);
}

static bool
uses(const Measurement *measurement, const Member *member)
{
	foreach_oid (indexid, measurement->indexes)
		if (list_member_oid(member->built.parts, indexid))
			return true;
	return false;
}

static Measurement
measure(Proving *proving, int s, const char *how)
{
	const Record *record = proving->totals[s].record;
	Bitmapset *readers = readers_of(proving->shown);

	stage_tell(&proving->stage, false,
			   psprintf("replaying statement %d of %d %s", bms_member_index(readers, s) + 1,
						bms_num_members(readers), how));
	return replay(&proving->stage, record);
}

/* Measures a statement with the indexes shown.  Their trials of it are then to be made anew. */
static void
measure_total(Proving *proving, int s)
{
	ProofTrial *total = &proving->totals[s];

	if (has_run(&total->before))
		total->after = measure(proving, s, "with the new indexes");
	total->index_used = false;
	foreach_ptr (const Member, member, proving->shown)
	{
		total->index_used |= uses(&total->after, member);
		if (trial_of(member, s) != NULL)
			trial_of(member, s)->record = NULL;
	}

	/* An index is blamed only if the plan used it, and the statement gives the same rows again. */
	total->difference = total->index_used ? replay_difference(&proving->stage, total->record,
															  &total->before, &total->after)
										  : NULL;
	trial_conclude(total);
}

/*
 * Could the statement fare otherwise without the index?  A change with no new index in the plan
 * comes from inside a function, from the upkeep of an index, or from an expression's statistics.
 */
static bool
may_depend_on(const ProofTrial *total, const Member *member)
{
	return uses(&total->after, member) ||
		   (has_run(&total->before) && !total->index_used && total->status != TRIAL_UNCHANGED);
}

/* Makes the trials that the index lacks. */
static void
weigh(Proving *proving, const Member *member)
{
	bool hidden = false;

	for (int s = -1; (s = bms_next_member(member->readers, s)) >= 0;)
	{
		ProofTrial *trial = trial_of(member, s);

		if (trial->record != NULL)
			continue;
		*trial = proving->totals[s];
		if (list_length(proving->shown) == 1 || !has_run(&trial->before))
			continue;
		if (may_depend_on(trial, member))
		{
			if (!hidden)
				stage_show(&member->built, false);
			hidden = true;
			trial->before = measure(proving, s, "with one index hidden");
		}
		else
			trial->before = trial->after;
		trial->index_used = uses(&trial->after, member);
		if (digest_difference(&trial->initial.digest, &trial->before.digest) != NULL)
			trial->difference = NULL;
		trial_conclude(trial);
	}
	if (hidden)
		stage_show(&member->built, true);
}

/* Harm that outlasts the hiding of each single index is laid on all that can have a part in it. */
static void
share_blame(Proving *proving, int s)
{
	const ProofTrial *total = &proving->totals[s];

	foreach_ptr (const Member, member, proving->shown)
		if (trial_of(member, s) != NULL && trial_shows_harm(trial_of(member, s)))
			return;
	foreach_ptr (const Member, each, proving->shown)
		if (trial_of(each, s) != NULL && may_depend_on(total, each))
			*trial_of(each, s) = *total;
}

/* Gives each shown index its verdict.  Returns the last of the worst, or NULL if all help. */
static Member *
least_wanted(Proving *proving)
{
	Bitmapset *readers = readers_of(proving->shown);
	Member *worst = NULL;

	foreach_ptr (const Member, member, proving->shown)
		weigh(proving, member);
	for (int s = -1; (s = bms_next_member(readers, s)) >= 0;)
		if (trial_shows_harm(&proving->totals[s]))
			share_blame(proving, s);
	foreach_ptr (Member, member, proving->shown)
	{
		member->proof->verdict = verdict_of_trials(member->proof->trials);
		if (member->proof->verdict != PROOF_HELPS &&
			(worst == NULL || member->proof->verdict >= worst->proof->verdict))
			worst = member;
	}
	return worst;
}

/* The index keeps the trials that it has.  Statements in which it had a part are measured again. */
static void
hide_for_good(Proving *proving, Member *member)
{
	stage_show(&member->built, false);
	proving->shown = list_delete_ptr(proving->shown, member);

	Bitmapset *readers = bms_intersect(member->readers, readers_of(proving->shown));

	for (int s = -1; (s = bms_next_member(readers, s)) >= 0;)
	{
		bool had_part =
			may_depend_on(&proving->totals[s], member) || trial_shows_harm(&proving->totals[s]);

		foreach_ptr (const Member, each, proving->shown)
		{
			const ProofTrial *trial = trial_of(each, s);

			had_part |= trial != NULL && (uses(&trial->before, member) || trial->before.stopped);
		}
		if (had_part)
			measure_total(proving, s);
	}
}

static bool
has_replay(const Proving *proving, const Member *member)
{
	for (int s = -1; (s = bms_next_member(member->readers, s)) >= 0;)
		if (can_replay(&proving->stage, proving->totals[s].record))
			return true;
	return false;
}

/* Guarded work.  Where nothing can be replayed, no writer is locked out and no index is built. */
static void
prove_group(void *argument)
{
	Proving *proving = argument;
	Bitmapset *readers = readers_of(proving->shown);
	List *to_build = NIL;
	List *tables = NIL;

	guard_limit_lock_waits();
	foreach_ptr (Member, member, proving->shown)
		if (has_replay(proving, member))
		{
			member->wanted = wanted_index(member->ddl, true);
			to_build = lappend(to_build, member);
			tables = list_append_unique_oid(tables, member->wanted.relid);
		}
	list_sort(tables, list_oid_cmp); /* so that two proofs do not deadlock */
	stage_lock(&proving->stage, tables);
	for (int s = -1; (s = bms_next_member(readers, s)) >= 0;)
		proving->totals[s].initial = proving->totals[s].before =
			measure(proving, s, "without the new indexes");
	foreach_ptr (Member, member, to_build)
	{
		member->built = stage_build(&proving->stage, &member->wanted, member->ddl);
		member->proof->index_bytes = member->built.bytes;
	}
	for (int s = -1; (s = bms_next_member(readers, s)) >= 0;)
		measure_total(proving, s);
	for (Member *worst; (worst = least_wanted(proving)) != NULL;)
		hide_for_good(proving, worst);
	UnregisterSnapshot(proving->stage.snapshot);
}

/*
 * Returns a Proof for each CREATE INDEX, of which the most wanted comes first.  An index is built
 * only if a visible statement that reads its table can be replayed.
 */
Proof *
prove(const Evidence *evidence, const List *ddls, bool writes)
{
	Proof *proofs = palloc(sizeof(Proof) * list_length(ddls));
	Proving proving = {evidence, {.writes = writes}};

	foreach_ptr (const char, ddl, ddls)
	{
		Member *member = palloc(sizeof(Member));

		*member = (Member){ddl, .proof = &proofs[foreach_current_index(ddl)]};
		*member->proof = (Proof){.verdict = PROOF_UNPROVED};
		proving.waiting = lappend(proving.waiting, member);
	}
	if (ddls != NIL)
		stage_run(&proving.stage, find_readers, &proving);
	while (proving.waiting != NIL)
	{
		proving.shown = take_group(&proving);
		if (readers_of(proving.shown) != NULL)
			stage_run(&proving.stage, prove_group, &proving);
	}
	return proofs;
}
