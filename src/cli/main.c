/* The client's entry: prepares the process, reads the command line, and runs the command. */
#include "cli/client.h"

#include <fcntl.h>
#include <unistd.h>

#include "cli/common/interrupts.h"
#include "cli/options.h"

/* Were one closed, a socket would get its number, and results would be written to the server. */
static void
occupy_standard_streams(void)
{
	for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
		if (fcntl(stream, F_GETFD) < 0 && open(DEVNULL, O_RDONLY) < 0)
			exit(EXIT_TROUBLE);
}

int
main(int argc, char **argv)
{
	occupy_standard_streams();
	interrupts_install();

	Options options = options_parse(argc, argv);

	return options.run(&options);
}
