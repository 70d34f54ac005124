/*
 * Proves a remedy: replays its statements, applies it, replays them again, and rolls back.
 *
 * Commands can change the plan of any statement that reads the table, and a setting that of any
 * statement of the role, so those are replayed too.
 * A rewrite takes the place of its statement, and must give the same rows.
 */
#include "prove/remedy.h"

#include "utils/snapmgr.h"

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
	if (remedy->commands == NIL && remedy->query == NULL)
		return "it has no command and no statement to try";
	if (remedy->effect >= EFFECT_CONCURRENT && remedy->index_ddl == NIL)
		return "its commands cannot be rolled back, so they were not run";
	return NULL;
}

/* Does the remedy change the database, rather than only its own statements and their settings? */
static bool
runs_commands(const Remedy *remedy)
{
	return remedy->effect != EFFECT_NONE && remedy->effect != EFFECT_SETTING;
}

static bool
bears_on(const Remedy *remedy, const Statement *statement)
{
	const StatementInfo *first = linitial(remedy->statements);

	if (remedy->effect == EFFECT_SETTING)
		return strcmp(statement->role, first->record->statement->role) == 0;
	return runs_commands(remedy) &&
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

/* Returns a copy of the record, with the remedy's text and settings. */
static const Record *
as_remedied(const Record *record, const Remedy *remedy)
{
	const Example *old = record->statement->example;
	Record *copy = palloc(sizeof(Record));
	Example *example = palloc(sizeof(Example));

	*copy = *record;
	copy->statement = palloc(sizeof(Statement));
	*copy->statement = *record->statement;
	copy->statement->example = example;
	*example = *old;
	if (remedy->query != NULL)
		copy->statement->query = remedy->query;
	example->nsettings = 0;
	example->settings = NULL;
	for (int i = 0; i < old->nsettings; i++)
		APPEND(example->settings, example->nsettings) = old->settings[i];
	foreach_ptr (const Setting, setting, remedy->settings)
	{
		APPEND(example->settings, example->nsettings) = *setting;

		/* A replay makes no use of the plan cache, so it does what the cache would. */
		if (strcmp(setting->name, "plan_cache_mode") == 0)
			example->generic = strcmp(setting->value, "force_generic_plan") == 0;
	}
	return copy;
}

/* Guarded work. */
static void
run_proof(void *argument)
{
	RemedyProving *proving = argument;
	const Remedy *remedy = proving->remedy;
	Stage *stage = &proving->stage;

	guard_limit_lock_waits();
	add_trials(proving, proving->evidence->statements, proving->evidence->nstatements);
	add_trials(proving, proving->evidence->at_risk, proving->evidence->nat_risk);

	/* Without commands, the snapshot is enough to keep the rows the same. */
	stage_lock(stage, runs_commands(remedy) ? list_make1_oid(remedy->table) : NIL);
	foreach_ptr (ProofTrial, trial, proving->proof.trials)
	{
		stage_tell(stage, false, "replaying a statement without the remedy");
		trial->initial = trial->before = replay(stage, trial->record);
	}
	foreach_ptr (const char, sql, runs_commands(remedy) ? remedy->commands : NIL)
		proving->proof.index_bytes += stage_command(stage, sql);
	foreach_ptr (ProofTrial, trial, proving->proof.trials)
	{
		if (trial->before.measured || trial->before.stopped)
		{
			const Record *record = trial->index_used || remedy->settings != NIL
									   ? as_remedied(trial->record, remedy)
									   : trial->record;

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

	if (why_unprovable(remedy) == NULL)
		stage_run(&proving.stage, run_proof, &proving);
	proving.proof.verdict = verdict_of_trials(proving.proof.trials);
	return proving.proof;
}
