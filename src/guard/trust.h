/* Keeps other roles' code from running while we work as a role. */
#ifndef IDXADVISE_GUARD_TRUST_H
#define IDXADVISE_GUARD_TRUST_H

#include "compat.h"

#include "base/base.h"

/*
 * An ordinary role that imports a statement vouches for the code that it could rewrite
 * itself.  It can act as the statement's role too, so it gains nothing by that.
 */
typedef struct Voucher
{
	Oid role;
	MemoryContext memory;
	Strings digests; /* of the pieces that it has vouched for */
} Voucher;

/* Whose code may run: a superuser's, the role's own, and the pieces with these digests. */
typedef struct Trust
{
	Oid role; /* InvalidOid while any code may run */
	Strings digests;
	Voucher *voucher; /* may be NULL */
	bool parsing;     /* between trust_begin_parsing and trust_end_parsing */
	bool plans_reset; /* this connection's cached plans were discarded */
} Trust;

/* Guarded work saves and restores this. */
extern Trust current_trust;

extern void trust_only(Oid role, Strings digests);
extern void trust_check_type(Oid type);
extern void trust_begin_parsing(void);
extern void trust_end_parsing(void);

#endif
