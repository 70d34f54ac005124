/* Tells which searches a trigram index would answer wrongly. */
#ifndef IDXADVISE_DESCRIBE_TRIGRAMS_H
#define IDXADVISE_DESCRIBE_TRIGRAMS_H

#include "compat.h"

#include "evidence/scan.h"

/* The searches that can miss rows.  Each level includes those before it. */
typedef enum TrigramRisk
{
	RISK_NONE,
	RISK_REGEX, /* with or without case: pg_trgm compiles every one to ignore it */
	RISK_ILIKE,
	RISK_ALL
} TrigramRisk;

extern bool key_has_trigrams(const Key *key);
extern TrigramRisk trigram_risk(Oid collation);
extern bool trigram_risk_covers(TrigramRisk risk, const Qual *qual);
extern const char *trigram_risk_text(TrigramRisk risk);

#endif
