/* The client's entry. */
#include "cli/client.h"

#include "cli/interrupts.h"

int
main(int argc, char **argv)
{
	interrupts_install();

	Options options = options_parse(argc, argv);

	return options.run(&options);
}
