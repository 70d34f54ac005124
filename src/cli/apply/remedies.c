/* Picks the remedies that "apply" may run, and says why it leaves each of the others. */
#include "cli/client.h"

#include "cli/apply/remedies.h"
#include "cli/common/advice.h"
#include "cli/common/files.h"
#include "cli/common/messages.h"
#include "cli/common/plan.h"
#include "cli/common/text.h"

/* Returns NULL if it may be run.  The index of a rewrite is of no use until the rewrite ships. */
static const char *
why_not_run(Row remedy)
{
	if (is_true(remedy, "blocks"))
		return "it blocks the table while it runs";
	if (has(remedy, "query") || !has(remedy, "script"))
		return "it takes a change in the application";
	return NULL;
}

/* Prints the remedies to run as psql could run them, counts them, and returns their commands. */
Words
plan_remedies(Server *server, const Options *options, const char *document, int *count)
{
	Words commands = {0};

	*count = 0;
	if (!options->remedies)
	{
		const char *hint = NULL;

		foreach_row (remedy, remedy_rows(server, document))
			if (why_not_run(remedy) == NULL)
				hint = "To run those that block nothing, add --remedies.";
		mention_remedies(server, document, hint);
		return commands;
	}
	foreach_row (remedy, remedy_rows(server, document))
	{
		const char *title = visible(text_of(remedy, "heading"));

		if (why_not_run(remedy) != NULL)
			warn_that("\"" PROGRAM " report\" shows what to do.", "leaving out the remedy %s: %s",
					  title, why_not_run(remedy));
		if (why_not_run(remedy) != NULL || !passes_proof(remedy))
			continue;
		print_result(psprintf("%s\n-- %s\n",
							  painted(stdout, BOLD, psprintf("-- Remedy: %s", title)),
							  visible(text_of(remedy, "reason"))));
		foreach_row (command, items_of(server, remedy, "commands"))
		{
			print_result(psprintf("%s;\n", visible(text_of(command, "item"))));
			words_add(&commands, text_of(command, "item"));
		}
		print_result("\n");
		++*count;
	}
	return commands;
}
