/* Finds the cures that are not just another index: upkeep, a setting, or a changed statement. */
#ifndef IDXADVISE_REMEDIES_REMEDIES_H
#define IDXADVISE_REMEDIES_REMEDIES_H

#include "advise/advising.h"

/* What running a remedy's commands means, the mildest first. */
typedef enum RemedyEffect
{
	EFFECT_NONE,          /* it has no commands */
	EFFECT_TRANSACTIONAL, /* they can run in a transaction, and be rolled back */
	EFFECT_SETTING,       /* the same, but only new connections get the setting */
	EFFECT_CONCURRENT,    /* they cannot run in a transaction, and block no read or write */
	EFFECT_BLOCKING       /* they block the table's reads or writes until they end */
} RemedyEffect;

typedef struct Remedy
{
	const char *kind;
	Oid table;
	List *statements; /* StatementInfo; only one if there is a query */
	const char *reason;
	List *commands; /* strings, to run in order; none for a rewrite alone, or a cure only named */
	RemedyEffect effect;
	List *settings;       /* Setting: what the commands set for new connections */
	List *trial_commands; /* those that a proof runs, and rolls back */
	bool irreversible;    /* it has others, such as VACUUM, that no rollback would undo */
	List *indexed_tables; /* OIDs: the commands build an index on each, for the query */
	const char *query;    /* the worst example as it should be written, or NULL */
	const char *before;   /* the part of the example that is meant, or NULL */
	const char *after;    /* what takes its place in the query, or NULL */
	double pages_before;  /* of its statements, over all their recorded calls */
	double pages_after;   /* 0 if that is not known */
} Remedy;

#define is_only_named(remedy) ((remedy)->commands == NIL && (remedy)->query == NULL)

extern void add_remedies(Advising *advising);
extern void withdraw_needless_advice(Advising *advising);
extern double remedy_speedup(const Remedy *remedy);

#endif
