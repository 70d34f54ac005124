/*
 * Proves a remedy: replays its statements, applies it, replays them again, and rolls back.
 *
 * Commands can change the plan of any statement that reads the table, and a setting that of any
 * statement of the role, so those are replayed too.
 * A rewrite takes the place of its statement, and must give the same rows.
 */
#include "prove/remedy.h"

#include "utils/snapmgr.h"

#include "remedies/trial.h"

typedef struct RemedyProving
{
	const Evidence *evidence;
	const Remedy *remedy;
	Stage stage;
	Proof proof;
} RemedyProving;

/* Returns NULL if the remedy can be proved. */
const char *
why_unprovable(const Remedy *remedy)
{
	if (is_only_named(remedy))
		return "it has no command and no statement to try";
	if (remedy->irreversible)
		return "its commands cannot be rolled back, so they were not run";
	foreach_oid (relid, remedy->indexed_tables)
		if (why_no_proof_on(relid) != NULL)
			return why_no_proof_on(relid);
	return NULL;
}

static bool
bears_on(const Remedy *remedy, const Statement *statement)
{
	const StatementInfo *first = linitial(remedy->statements);

	if (remedy->settings != NIL && strcmp(statement->role, first->record->statement->role) == 0)
		return true;
	return remedy->trial_commands != NIL &&
		   list_member_oid(replay_tables(statement), whole_of(remedy->table));
}

static void
add_trials(RemedyProving *proving, const Record *records, int count)
{
	const Remedy *remedy = proving->remedy;

	for (const Record *record = records; record < records + count; record++)
	{
		ProofTrial *trial = palloc(sizeof(ProofTrial));

		*trial = (ProofTrial){record, "the remedy"};
		foreach_ptr (StatementInfo, info, remedy->statements)
			trial->index_used |= info->record == record;
		if (trial->index_used || bears_on(remedy, record->statement))
			proving->proof.trials = lappend(proving->proof.trials, trial);
	}
}

/* Returns a copy of the record, with the remedy's settings, and its text if it is the one meant. */
static const Record *
as_remedied(const ProofTrial *trial, const Remedy *remedy)
{
	Record *copy = palloc(sizeof(Record));

	*copy = *trial->record;
	copy->statement = statement_changed(copy->statement, trial->index_used ? remedy->query : NULL,
										remedy->settings);
	return copy;
}

/* Guarded work. */
static void
run_proof(void *argument)
{
	RemedyProving *proving = argument;
	const Remedy *remedy = proving->remedy;
	Stage *stage = &proving->stage;
	bool any_replay = false;

	guard_limit_lock_waits();
	add_trials(proving, proving->evidence->statements, proving->evidence->nstatements);
	add_trials(proving, proving->evidence->at_risk, proving->evidence->nat_risk);

	foreach_ptr (ProofTrial, trial, proving->proof.trials)
		any_replay = any_replay || (trial->index_used && can_replay(stage, trial->record));

	/* Without commands, the snapshot is enough to keep the rows the same. */
	List *commands = any_replay ? remedy->trial_commands : NIL;

	stage_lock(stage, commands != NIL
						  ? list_append_unique_oid(list_copy(remedy->indexed_tables), remedy->table)
						  : NIL);
	foreach_ptr (ProofTrial, trial, proving->proof.trials)
	{
		stage_tell(stage, false, "replaying a statement without the remedy");
		trial->initial = trial->before = replay(stage, trial->record);
	}
	foreach_ptr (const char, sql, commands)
		proving->proof.index_bytes += stage_command(stage, sql);
	foreach_ptr (ProofTrial, trial, proving->proof.trials)
	{
		if (has_run(&trial->before))
		{
			const Record *record = as_remedied(trial, remedy);

			stage_tell(stage, false, "replaying a statement with the remedy");
			trial->after = replay(stage, record);
			trial->difference = replay_difference(stage, record, &trial->before, &trial->after);
		}
		trial_conclude(trial);
	}
	UnregisterSnapshot(stage->snapshot);
}

/* Statements that write are not replayed. */
Proof
prove_remedy(const Evidence *evidence, const Remedy *remedy)
{
	const StatementInfo *first = linitial(remedy->statements);
	RemedyProving proving = {evidence,
							 remedy,
							 {.rewritten = remedy->query ? first->record->statement : NULL},
							 {remedy->table}};

	Assert(why_unprovable(remedy) == NULL);
	stage_run(&proving.stage, run_proof, &proving);
	proving.proof.verdict = verdict_of_trials(proving.proof.trials);
	return proving.proof;
}
