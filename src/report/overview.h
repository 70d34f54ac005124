/* What a report says, before it is laid out as text or as a document. */
#ifndef IDXADVISE_REPORT_OVERVIEW_H
#define IDXADVISE_REPORT_OVERVIEW_H

#include "evidence/traffic.h"
#include "prove/trial.h"
#include "remedies/remedies.h"

typedef struct Request
{
	bool prove;
	List *only; /* ids; NIL for all */
	List *skip;
	bool prove_not_ready; /* such indexes, and the remedies that wait for a rewrite */
	bool prove_remedies;
} Request;

/* An advised index or a remedy. */
typedef struct Suggestion
{
	const Advice *advice;
	const Remedy *remedy;
	const char *id;
	const char *heading;
	List *statements;     /* the StatementInfos that it is meant for */
	bool is_new;          /* all of them are */
	Proof *proof;         /* NULL unless proofs were asked for */
	const char *unproved; /* why the proof says nothing of those statements, or NULL */
	double bytes;
	bool bytes_measured;
	double pages_saved; /* over the recorded calls, once the other indexes exist */
	Traffic before;     /* one run of each of its statements; only a proof has times */
	Traffic after;

	/* Of this index and those before it; NAN for a remedy, or if a proof found no help. */
	double running_bytes;
	double running_pages;
	double running_share; /* of what all the indexes save */
} Suggestion;

typedef struct Overview
{
	const Advising *advising;
	const Evidence *evidence;
	bool proved;
	List *indexes; /* Suggestions, best first */
	List *remedies;
	List *left_out; /* by the request */
	List *outcomes; /* IndexOutcomes */
	double recorded_pages;
	double database_share; /* of the database's pages in the same period; NAN if that is unknown */
} Overview;

/* Do the figures of a Suggestion come from a proof? */
#define is_measured(suggestion) ((suggestion)->before.calls > 0)

extern Overview *overview_make(const Advising *advising, const Evidence *evidence, Request request);
extern void add_run(Traffic *sum, const Measurement *run);
extern const ProofTrial *trial_of_record(const Proof *proof, const Record *record);
extern bool is_solved(const StatementInfo *info);

#endif
