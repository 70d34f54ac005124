/* Compares two measurements of a statement. */
#ifndef IDXADVISE_PROVE_TRIAL_H
#define IDXADVISE_PROVE_TRIAL_H

#include "prove/replay.h"

typedef enum TrialStatus
{
	TRIAL_SKIPPED,
	TRIAL_FAILED,
	TRIAL_SLOWER,
	TRIAL_UNCHANGED,
	TRIAL_FASTER
} TrialStatus;

/* What a change does to one statement. */
typedef struct ProofTrial
{
	const Record *record;
	const char *change;  /* for messages: "the index" or "the remedy" */
	Measurement initial; /* of the database as it is */
	Measurement before;
	Measurement after;
	bool index_used;        /* or else, the remedy is meant for this statement */
	const char *difference; /* between its rows before and after */
	TrialStatus status;
	const char *detail; /* why it was skipped or stopped, or how it failed */
} ProofTrial;

typedef enum ProofVerdict
{
	PROOF_HELPS,
	PROOF_UNPROVED,
	PROOF_NO_GAIN,
	PROOF_HARMS
} ProofVerdict;

/* What an index or a remedy does to the statements that read its table. */
typedef struct Proof
{
	Oid table;
	List *trials;
	int64 index_bytes;
	ProofVerdict verdict;
} Proof;

extern const char *const trial_status_names[];
extern const char *const proof_verdict_names[];

extern void trial_conclude(ProofTrial *trial);
extern bool trial_shows_harm(const ProofTrial *trial);
extern double pages_of_calls(const ProofTrial *trial, const Measurement *side);
extern double trial_pages_saved(const ProofTrial *trial);
extern ProofVerdict verdict_of_trials(const List *trials);

#endif
