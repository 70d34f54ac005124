/*
 * Tells whether a trigram index could change a statement's result.
 *
 * pg_trgm folds case by the database's locale, whatever the collation of its
 * index, while the operators follow the collation.  Where the two disagree, an
 * index scan misses rows.  The names of locales do not tell whether they do, so
 * both are given the same letters to fold.
 */
#include "describe/trigrams.h"

#include "mb/pg_wchar.h"
#include "utils/formatting.h"
#include "utils/lsyscache.h"

/* Up to here lie the Latin, Greek, Cyrillic, Armenian and Georgian letters. */
#define LAST_CODE_POINT 0x24FF

bool
key_has_trigrams(const Key *key)
{
	return text_compare(key->family, "gin/gin_trgm_ops") == 0 ||
		   text_compare(key->family, "gist/gist_trgm_ops") == 0;
}

/* Each character ends a word, since ICU folds a final sigma in a way of its own. */
static char *
sample_words(void)
{
	bool unicode = GetDatabaseEncoding() == PG_UTF8;
	pg_wchar last = pg_database_encoding_max_length() == 1 ? UCHAR_MAX : SCHAR_MAX;
	StringInfoData words;

	initStringInfo(&words);
	for (pg_wchar code = 'A'; code <= (unicode ? LAST_CODE_POINT : last); code++)
	{
		unsigned char character[MAX_MULTIBYTE_CHAR_LEN + 1] = {(unsigned char) code};

		if (unicode)
			unicode_to_utf8(code, character);
		appendStringInfo(&words, "a%s ", (char *) character);
	}
	return words.data;
}

TrigramRisk
trigram_risk(Oid collation)
{
	if (!OidIsValid(collation))
		return RISK_NONE;
	if (!get_collation_isdeterministic(collation))
		return RISK_ALL;

	char *words = sample_words();
	char *by_index = trigram_fold(words);
	char *by_operator = str_tolower(words, strlen(words), collation);

	if (strcmp(by_index, by_operator) == 0)
		return RISK_NONE;

	/* If the collation only folds fewer letters, as C does, the index finds all that ILIKE does. */
	return strcmp(by_index, trigram_fold(by_operator)) == 0 ? RISK_REGEX : RISK_ILIKE;
}

/* Could the qual miss rows, if a trigram index with this risk searched it? */
bool
trigram_risk_covers(TrigramRisk risk, const Qual *qual)
{
	if (text_compare(qual->op, "~(text,text)") == 0 || text_compare(qual->op, "~*(text,text)") == 0)
		return risk >= RISK_REGEX;
	if (text_compare(qual->op, "~~*(text,text)") == 0)
		return risk >= RISK_ILIKE;
	return risk == RISK_ALL;
}

const char *
trigram_risk_text(TrigramRisk risk)
{
	Assert(risk != RISK_NONE);
	if (risk == RISK_ALL)
		return "the collation is nondeterministic, so a trigram index would miss rows that match";
	return psprintf("the collation folds case differently from pg_trgm, so with a trigram index "
					"%s can miss rows",
					risk == RISK_ILIKE ? "ILIKE and regular expressions"
									   : "a regular expression with capitals outside ASCII");
}
