/*
 * Finds the remedy for one statement.
 *
 * Each kind proposes changes.  The statement is planned with all of them, since two can
 * work only together.  Then each is left out in turn, the heaviest first, and stays out
 * if it is hardly missed.  What remains is the lightest cure.
 */
#include "remedies/cure.h"

#include <math.h>

#include "access/xact.h"

#include "advise/calibration.h"
#include "base/scratch.h"
#include "guard/guard.h"
#include "profile/imported.h"
#include "remedies/kinds/kinds.h"
#include "remedies/plain_index.h"
#include "remedies/trial.h"

/* Of one kind.  Each change costs a plan. */
#define MAX_CHANGES 8

/* A change is hardly missed if the pages grow by no more than this factor and these few. */
#define HARDLY_MISSED 1.3
#define FEW_PAGES 3

#define LIST_REMEDY_KIND(name) &name##_remedy,
static const RemedyKind *const kinds[] = {REMEDY_KINDS(LIST_REMEDY_KIND)};

typedef struct Proposing
{
	Inquiry inquiry;
	Oid role;
	KnownHealth *known;
	const RemedyKind *kind;
	List *planned;   /* RemedyChange, the heaviest first */
	List *unplanned; /* the same */
} Proposing;

/* Some changes, and the pages that a call touches with them. */
typedef struct Cure
{
	List *changes;
	double pages;
} Cure;

static TableHealth *
health_of(KnownHealth *known, Profiles *profiles, Oid relid)
{
	foreach_ptr (TableHealth, health, known->tables)
		if (health->relid == relid)
			return health;

	MemoryContext callers = MemoryContextSwitchTo(known->memory);

	known->tables = lappend(known->tables, table_health(profiles, relid));
	MemoryContextSwitchTo(callers);
	return llast(known->tables);
}

static bool
overlaps_any(const RemedyChange *change, const List *changes)
{
	foreach_ptr (const RemedyChange, other, change->text != NULL ? changes : NIL)
		if (other->text != NULL && other->span.start < change->span.end &&
			change->span.start < other->span.end)
			return true;
	return false;
}

static void
propose_kind(void *argument)
{
	Proposing *proposing = argument;
	List *own = NIL;

	foreach_ptr (RemedyChange, change, proposing->kind->propose(&proposing->inquiry))
	{
		change->kind = proposing->kind;
		if (change->unplanned)
			proposing->unplanned = lcons(change, proposing->unplanned);
		else if (list_length(own) < MAX_CHANGES && !overlaps_any(change, proposing->planned) &&
				 !overlaps_any(change, own))
			own = lappend(own, change);
	}
	proposing->planned = list_concat(own, proposing->planned);
}

/* A kind that fails, as on a constant that it cannot fold, costs only its own changes. */
static void
propose(void *argument)
{
	Proposing *proposing = argument;
	Inquiry *inquiry = &proposing->inquiry;

	guard_become_role_of(inquiry->statement, proposing->role);
	imported_apply_settings();
	guard_apply_settings(inquiry->statement->example);
	guard_limit_lock_waits();
	XactReadOnly = true; /* until the subtransaction ends */
	inquiry->parsed = parse_example(inquiry->statement);
	foreach_oid (relid, inquiry->parsed.tables)
		inquiry->tables = lappend(
			inquiry->tables, health_of(proposing->known, inquiry->info->advising->profiles, relid));
	for (int k = lengthof(kinds) - 1; k >= 0 && inquiry->tables != NIL; k--)
	{
		proposing->kind = kinds[k];
		guard_try_and_undo(propose_kind, proposing);
	}
}

static bool
is_gain(double before, double after)
{
	return REMEDY_GAIN * after <= before && after + REMEDY_SAVING <= before;
}

/* An index, or a change that blocks its table, has to earn more than another change. */
static bool
is_missed(const RemedyChange *change, double with, double without)
{
	double factor = change->index != NULL                     ? SECOND_GAIN
					: change->kind->effect == EFFECT_BLOCKING ? REMEDY_GAIN
															  : HARDLY_MISSED;

	return without > factor * with + FEW_PAGES;
}

static Cure
lightest_cure(const Trial *trial, const List *changes)
{
	Cure cure = {list_copy(changes), trial_pages(trial, changes)};
	ListCell *cell;

	/* One change that the server refuses must not take the others with it. */
	if (isinf(cure.pages))
	{
		foreach (cell, cure.changes)
			if (isinf(trial_pages(trial, list_make1(lfirst(cell)))))
				cure.changes = foreach_delete_current(cure.changes, cell);
		cure.pages = trial_pages(trial, cure.changes);
	}

	/* A rewrite may hide what the others gain, but upkeep alone is not taken apart in vain. */
	if (!is_gain(trial->pages, cure.pages) && changed_text(trial->inquiry, changes) == NULL)
		return cure;

	double best = cure.pages;

	foreach_ptr (RemedyChange, change, list_copy(cure.changes))
	{
		List *others = list_delete_ptr(list_copy(cure.changes), change);
		double pages = trial_pages(trial, others);

		if (is_missed(change, best, pages))
			continue;
		cure = (Cure){others, pages};
		best = Min(best, pages);
	}
	return cure;
}

/* An index that needs no rewrite is for the advice to weigh, and is no remedy. */
static Cure
best_cure(const Trial *trial, const List *changes)
{
	Cure cure = lightest_cure(trial, changes);

	for (int with_equalities = 0; with_equalities <= 1 && cure.pages > REMEDY_SAVING;
		 with_equalities++)
	{
		List *indexes = index_changes(trial->inquiry, changes, with_equalities);
		Cure other = indexes ? lightest_cure(trial, list_concat_copy(changes, indexes)) : cure;
		bool serves_rewrite = false;

		foreach_ptr (RemedyChange, change, other.changes)
			serves_rewrite |= change->wanted != NIL;
		if (serves_rewrite && SECOND_GAIN * other.pages <= cure.pages)
			cure = other;
	}
	return cure;
}

/* The lightest of the changes that cannot be planned, if it gains or cannot be priced at all. */
static Cure
unplanned_cure(const Trial *trial, const List *changes)
{
	for (int c = list_length(changes) - 1; c >= 0; c--)
	{
		RemedyChange *change = list_nth(changes, c);
		Cure cure = {list_make1(change), change->pages};

		foreach_ptr (const char, text, change->stand_ins)
			cure.pages += trial_pages(
				trial, list_make1((&(RemedyChange){.span = change->span, .text = text})));
		if (cure.pages == 0 || is_gain(trial->pages, cure.pages))
			return cure;
	}
	return (Cure){NIL};
}

static const char *
joined(const char *first, const char *separator, const char *second)
{
	return first ? psprintf("%s%s%s", first, separator, second) : pstrdup(second);
}

/* Copies all that it keeps, since the changes go with the statement's scratch memory. */
static void
add_change(Remedy *remedy, const RemedyChange *change)
{
	remedy->effect = Max(remedy->effect, change->kind->effect);
	if (change->reason != NULL &&
		(remedy->reason == NULL || !strstr(remedy->reason, change->reason)))
		remedy->reason = joined(remedy->reason, "; ", change->reason);
	foreach_ptr (const char, text, change->commands)
	{
		remedy->commands = lappend(remedy->commands, pstrdup(text));
		if (change->index != NULL || change->kind->effect == EFFECT_TRANSACTIONAL)
			remedy->trial_commands = lappend(remedy->trial_commands, llast(remedy->commands));
	}
	if (change->index != NULL)
		remedy->indexed_tables = lappend_oid(remedy->indexed_tables, change->table);
	else
		remedy->irreversible |= change->kind->effect >= EFFECT_CONCURRENT;
	if (change->setting.name != NULL)
	{
		Setting *setting = palloc(sizeof(Setting));

		*setting = (Setting){pstrdup(change->setting.name), pstrdup(change->setting.value)};
		remedy->settings = lappend(remedy->settings, setting);
	}
	if (change->span.start != NULL)
		remedy->before = joined(remedy->before, " ... ", span_text(change->span));
	if (change->text != NULL)
		remedy->after = joined(remedy->after, " ... ", change->text);
}

static Remedy *
remedy_of(const Trial *trial, Cure cure)
{
	const RemedyChange *heaviest = linitial(cure.changes);
	StatementInfo *info = trial->inquiry->info;
	double calls = (double) Max(info->record->calls, 1);
	Remedy *remedy = palloc(sizeof(Remedy));

	*remedy = (Remedy){.kind = heaviest->kind->name,
					   .table = heaviest->table,
					   .statements = list_make1(info),
					   .query = changed_text(trial->inquiry, cure.changes),
					   .pages_before = calls * trial->pages,
					   .pages_after = calls * cure.pages};
	foreach_ptr (const RemedyChange, change, cure.changes)
		add_change(remedy, change);
	return remedy;
}

/* NULL if the statement has none, or cannot be planned. */
Remedy *
find_cure(StatementInfo *info, KnownHealth *known)
{
	const Record *record = info->record;
	const char *refusal = NULL;
	Proposing proposing = {
		{info, record->statement, measured_price(record).pages / (double) Max(record->calls, 1)},
		.known = known};

	if (record->statement->example == NULL || proposing.inquiry.pages <= REMEDY_SAVING ||
		!OidIsValid(proposing.role = guard_role_of(record->statement, &refusal)))
		return NULL;

	profiles_trim(info->advising->profiles);

	Scratch scratch = scratch_begin();
	bool proposed = guard_try_and_undo(propose, &proposing) == NULL &&
					(proposing.planned != NIL || proposing.unplanned != NIL);
	const Trial *trial = proposed ? trial_begin(&proposing.inquiry) : NULL;
	Cure cure = trial ? best_cure(trial, proposing.planned) : (Cure){NIL};

	if (trial != NULL && !is_gain(trial->pages, cure.pages))
		cure = unplanned_cure(trial, proposing.unplanned);
	scratch_leave(scratch);

	Remedy *remedy = cure.changes != NIL ? remedy_of(trial, cure) : NULL;

	scratch_end(scratch);
	return remedy;
}
