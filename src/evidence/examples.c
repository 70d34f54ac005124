/* Chooses the examples that a statement keeps. */
#include "evidence/examples.h"

#include <string.h>

#include "sqltext/statement_text.h"

#define MAX_OTHER_EXAMPLE_BYTES ((size_t) 16 * 1024) /* of their texts and parameters together */

/* An example is replaced only by one that wasted this many times as much, so rewrites are few. */
#define CLEARLY_WORSE 1.25

/* Does an execution that removed so many rows take the place of an example that removed those? */
bool
is_clearly_worse(int64_t removed, int64_t removed_by_example)
{
	return (double) removed > CLEARLY_WORSE * (double) removed_by_example;
}

/* The example with the text to plan filled in, as each of a statement's other examples has. */
static Example
main_example(const Statement *statement)
{
	Example example = *statement->example;

	if (example.query == NULL)
		example.query = statement->query;
	return example;
}

static bool
has_same_values(const Example *a, const Example *b)
{
	if (a->nparameters != b->nparameters)
		return false;
	for (int i = 0; i < a->nparameters; i++)
		if (text_compare(a->parameters[i].value, b->parameters[i].value) != 0)
			return false;
	return text_values_hash(text_span(a->query)) == text_values_hash(text_span(b->query));
}

static size_t
example_bytes(const Example *example)
{
	size_t bytes = strlen(example->query);

	for (int i = 0; i < example->nparameters; i++)
		bytes += sizeof(Parameter) +
				 (example->parameters[i].value ? strlen(example->parameters[i].value) : 0);
	return bytes;
}

/* Adds one of the other examples, if its values are new and there is room. */
static void
offer_example(Statement *statement, Example offered)
{
	Example worst = main_example(statement);
	size_t bytes = example_bytes(&offered);

	if (statement->nother_examples == MAX_OTHER_EXAMPLES || has_same_values(&worst, &offered))
		return;
	for (int i = 0; i < statement->nother_examples; i++)
	{
		if (has_same_values(&statement->other_examples[i], &offered))
			return;
		bytes += example_bytes(&statement->other_examples[i]);
	}
	if (bytes <= MAX_OTHER_EXAMPLE_BYTES)
		APPEND(statement->other_examples, statement->nother_examples) = offered;
}

/*
 * Takes the examples of another record of the same statement.  If that one's is
 * worse, it becomes the example, and the one before joins the others.
 */
void
statement_take_examples(Statement *into, const Statement *from, bool worse)
{
	Statement before = *into;

	/* An example may be planned only with the code that it was seen to run. */
	for (int c = 0; c < from->code_run.count; c++)
		strings_add(&into->code_run, from->code_run.items[c]);
	if (from->example == NULL)
		return;
	if (worse || into->example == NULL)
	{
		into->example = from->example;
		into->query = from->query;
	}
	into->nother_examples = 0;
	for (int i = 0; i < before.nother_examples; i++)
		offer_example(into, before.other_examples[i]);
	if (before.example != NULL)
		offer_example(into, main_example(into->example == before.example ? from : &before));
	for (int i = 0; i < from->nother_examples; i++)
		offer_example(into, from->other_examples[i]);
}

/* Was standard_conforming_strings off?  Without an example, the text is in normal form already. */
bool
has_backslash_escapes(const Example *example)
{
	for (int i = 0; example != NULL && i < example->nsettings; i++)
		if (text_compare(example->settings[i].name, "standard_conforming_strings") == 0)
			return text_compare(example->settings[i].value, "off") == 0;
	return false;
}
