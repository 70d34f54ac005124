/*
 * Decides which entries a full store gives up first.
 *
 * Statements at risk go first.  Then the least valuable go, with two exceptions, so
 * that neither a statement nor a database can push out all of another's evidence.
 * The caller holds the store's lock exclusively, so this only sorts.
 */
#include "store/eviction.h"

#include "base/base.h"

/*
 * A statement has an entry for each plan, role, schema and run of the server.
 * Those beyond its best few go before any other statement's.
 */
#define ENTRIES_OF_A_STATEMENT 4

/*
 * This share of the store is divided equally among the databases, for the best
 * entries of each.  It is not the whole store, so that a busy database can take
 * room from those that were dropped or hold nothing of value.
 */
#define RESERVED_SHARE 0.5

static int
best_first(const Occupant *a, const Occupant *b)
{
	ORDER_BY(COMPARE(b->worth, a->worth));
	return COMPARE(a->slot, b->slot);
}

static int
by_subject(const void *left, const void *right)
{
	const Occupant *a = left;
	const Occupant *b = right;

	ORDER_BY(COMPARE(a->subject, b->subject));
	return best_first(a, b);
}

static int
by_database(const void *left, const void *right)
{
	const Occupant *a = left;
	const Occupant *b = right;

	ORDER_BY(strcmp(a->database, b->database));
	return best_first(a, b);
}

static int
first_to_go(const void *left, const void *right)
{
	const Occupant *a = left;
	const Occupant *b = right;

	ORDER_BY(COMPARE(a->standing, b->standing));
	return best_first(b, a);
}

static void
mark_surplus(Occupant *occupants, int count)
{
	qsort(occupants, count, sizeof(Occupant), by_subject);
	for (int i = 0; i < count; i++)
	{
		bool surplus = i >= ENTRIES_OF_A_STATEMENT &&
					   occupants[i - ENTRIES_OF_A_STATEMENT].subject == occupants[i].subject;

		occupants[i].standing = occupants[i].at_risk ? STANDING_AT_RISK
								: surplus            ? STANDING_SURPLUS
													 : STANDING_ORDINARY;
	}
}

static bool
starts_a_database(const Occupant *occupants, int i)
{
	return i == 0 || strcmp(occupants[i - 1].database, occupants[i].database) != 0;
}

static void
mark_reserved(Occupant *occupants, int count)
{
	int databases = 0;
	double taken = 0;

	qsort(occupants, count, sizeof(Occupant), by_database);
	for (int i = 0; i < count; i++)
		databases += starts_a_database(occupants, i);
	for (int i = 0; i < count; i++)
	{
		if (starts_a_database(occupants, i))
			taken = 0;
		if (occupants[i].standing == STANDING_ORDINARY && taken * databases < RESERVED_SHARE)
		{
			occupants[i].standing = STANDING_RESERVED;
			taken += occupants[i].share;
		}
	}
}

void
sort_for_eviction(Occupant *occupants, int count)
{
	mark_surplus(occupants, count);
	mark_reserved(occupants, count);
	qsort(occupants, count, sizeof(Occupant), first_to_go);
}
