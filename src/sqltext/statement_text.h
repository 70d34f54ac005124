/* Finding a statement in the text that was sent, and giving it an identity. */
#ifndef IDXADVISE_SQLTEXT_STATEMENT_TEXT_H
#define IDXADVISE_SQLTEXT_STATEMENT_TEXT_H

#include "sqltext/tokens.h"

/* Of any id in the evidence format: what JSON readers keep of a number. */
#define ID_BITS 53

typedef struct Normalized
{
	const char *text;     /* lower case, no comments, "?" for values, lists collapsed */
	int64_t statement_id; /* 53 bits, the same on every node and release */
	Span comment;         /* the first, if any */
} Normalized;

extern Normalized statement_normalize(Span text, bool backslashes);
extern uint64_t text_values_hash(Span text);
extern Span statement_without_schema(Span text, const char *schema, bool backslashes);
extern Span statement_unwrap(Span text, bool backslashes);
extern Span statement_find(Span script, const char *position, bool backslashes);

#endif
