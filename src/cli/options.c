/*
 * Reads the command line, from one table of commands and one of options.
 *
 * A new option is a member of Options, a line in known_options, and its text in help.c and
 * docs/client.md.  Values stay text where the server is the one to judge them.
 */
#include "cli/client.h"

#include <limits.h>

#include "common/string.h"
#include "getopt_long.h"
#include "libpq-fe.h"

#include "cli/apply/apply.h"
#include "cli/capture/capture.h"
#include "cli/check/check.h"
#include "cli/common/files.h"
#include "cli/common/messages.h"
#include "cli/help.h"
#include "cli/migration/migration.h"
#include "cli/options.h"
#include "cli/report/report.h"
#include "cli/transfer/transfer.h"

/* A bit for each command, so that an option can name those that take it. */
enum
{
	REPORT = 1 << 0,
	MIGRATION = 1 << 1,
	APPLY = 1 << 2,
	CHECK = 1 << 3,
	EXPORT = 1 << 4,
	IMPORT = 1 << 5,
	CAPTURE = 1 << 6,
	ADVISING = REPORT | MIGRATION | APPLY,
	ALL = ADVISING | CHECK | EXPORT | IMPORT | CAPTURE
};

typedef struct Command
{
	const char *name;
	int bit;
	int (*run)(const Options *);
} Command;

static const Command commands[] = {
	{"report", REPORT, report_run},    {"migration", MIGRATION, migration_run},
	{"apply", APPLY, apply_run},       {"check", CHECK, check_run},
	{"export", EXPORT, export_run},    {"import", IMPORT, import_run},
	{"capture", CAPTURE, capture_run},
};

typedef enum OptionType
{
	OPTION_SWITCH,
	OPTION_TEXT,
	OPTION_NUMBER, /* kept as text, for the server */
	OPTION_LIST,
	OPTION_CONNINFO /* a list too */
} OptionType;

typedef struct Option
{
	const char *name;
	char letter;
	int commands;
	OptionType type;
	size_t offset; /* of its member in Options */
	int least;     /* of a number */
} Option;

static const Option known_options[] = {
	{"dbname", 'd', ALL, OPTION_TEXT, offsetof(Options, dbname)},
	{"host", 'h', ALL, OPTION_TEXT, offsetof(Options, host)},
	{"port", 'p', ALL, OPTION_TEXT, offsetof(Options, port)},
	{"username", 'U', ALL, OPTION_TEXT, offsetof(Options, username)},
	{"no-password", 'w', ALL, OPTION_SWITCH, offsetof(Options, no_password)},
	{"password", 'W', ALL, OPTION_SWITCH, offsetof(Options, ask_password)},
	{"format", 0, REPORT | MIGRATION, OPTION_TEXT, offsetof(Options, format)},
	{"output", 'o', REPORT | MIGRATION | EXPORT | CAPTURE, OPTION_TEXT, offsetof(Options, output)},
	{"max-indexes", 0, ADVISING, OPTION_NUMBER, offsetof(Options, max_indexes)},
	{"max-size", 0, ADVISING, OPTION_TEXT, offsetof(Options, max_size)},
	{"only", 0, ADVISING, OPTION_LIST, offsetof(Options, only)},
	{"skip", 0, ADVISING, OPTION_LIST, offsetof(Options, skip)},
	{"since", 0, ADVISING, OPTION_TEXT, offsetof(Options, since)},
	{"replica", 0, ADVISING | EXPORT, OPTION_CONNINFO, offsetof(Options, replicas)},
	{"snapshot", 0, ADVISING, OPTION_TEXT, offsetof(Options, snapshot)},
	{"before", 0, REPORT, OPTION_TEXT, offsetof(Options, before)},
	{"log", 0, ADVISING | CAPTURE, OPTION_LIST, offsetof(Options, logs)},
	{"no-values", 0, CAPTURE, OPTION_SWITCH, offsetof(Options, no_values)},
	{"prove", 0, REPORT, OPTION_SWITCH, offsetof(Options, prove)},
	{"all", 0, REPORT, OPTION_SWITCH, offsetof(Options, all)},
	{"fail-on-advice", 0, REPORT, OPTION_SWITCH, offsetof(Options, fail_on_advice)},
	{"proved", 0, MIGRATION | APPLY, OPTION_SWITCH, offsetof(Options, proved)},
	{"remedies", 0, APPLY, OPTION_SWITCH, offsetof(Options, remedies)},
	{"batches", 0, MIGRATION, OPTION_NUMBER, offsetof(Options, batches), .least = 1},
	{"after", 0, MIGRATION, OPTION_TEXT, offsetof(Options, after)},
	{"include-not-ready", 0, MIGRATION | APPLY, OPTION_SWITCH,
	 offsetof(Options, include_not_ready)},
	{"drop-replaced", 0, APPLY, OPTION_SWITCH, offsetof(Options, drop_replaced)},
	{"retries", 0, APPLY, OPTION_NUMBER, offsetof(Options, retries)},
	{"verify", 0, APPLY, OPTION_TEXT, offsetof(Options, verify)},
	{"dry-run", 0, APPLY, OPTION_SWITCH, offsetof(Options, dry_run)},
	{"yes", 'y', APPLY, OPTION_SWITCH, offsetof(Options, yes)},
	{"role", 0, CHECK, OPTION_TEXT, offsetof(Options, role)},
	{"ignore", 0, CHECK, OPTION_TEXT, offsetof(Options, ignore)},
};

/* What getopt_long returns. */
enum
{
	CODE_OPERAND = 1,
	CODE_HELP = UCHAR_MAX + 1,
	CODE_FIRST_OPTION
};

/* The command line while it is being read. */
typedef struct CommandLine
{
	Options options;
	bool given[lengthof(known_options)];
	Words before_dashes;
	Words after_dashes;
	bool help;
} CommandLine;

/* What getopt_long returns for the option: its letter, or else a code above every letter. */
static int
code_of(const Option *option)
{
	return option->letter ? option->letter : CODE_FIRST_OPTION + (int) (option - known_options);
}

static void
check_number(const Option *option, const char *value)
{
	char *end;

	errno = 0;
	if (strtoint(value, &end, 10) < option->least || errno != 0 || end == value || *end != '\0')
		fail_usage("--%s needs a whole number from %d to %d, not \"%s\"", option->name,
				   option->least, INT_MAX, value);
}

/* libpq would take a bare word for a database on the primary.  The value can hold a password. */
static void
check_conninfo(const Option *option, const char *value)
{
	PQconninfoOption *parsed = PQconninfoParse(value, NULL);

	if (parsed == NULL)
		fail_usage("--%s needs a URI or a connection string, such as \"host=standby1\"",
				   option->name);
	PQconninfoFree(parsed);
}

static void
set_option(Options *options, const Option *option, const char *value)
{
	void *member = (char *) options + option->offset;

	if (option->type == OPTION_SWITCH)
	{
		*(bool *) member = true;
		return;
	}
	/* To libpq, as to psql, an empty connection option means the default. */
	if (value[0] == '\0' && option->commands != ALL)
		fail_usage("--%s needs a value", option->name);
	if (option->type == OPTION_NUMBER)
		check_number(option, value);
	if (option->type == OPTION_CONNINFO)
		check_conninfo(option, value);
	if (option->type == OPTION_LIST || option->type == OPTION_CONNINFO)
		words_add(member, value);
	else
		*(const char **) member = value;
}

/* Reads the options of every command, since the command's name can follow them. */
static void
read_line(CommandLine *line, int argc, char **argv)
{
	struct option longs[lengthof(known_options) + 3] = {{"help", no_argument, NULL, CODE_HELP},
														{"version", no_argument, NULL, 'V'}};
	StringInfoData letters;

	/* Operands come in their place, so that what is left at the end followed "--". */
	initStringInfo(&letters);
	appendStringInfoString(&letters, "-:V");
	for (const Option *option = known_options; option < known_options + lengthof(known_options);
		 option++)
	{
		longs[option - known_options + 2] =
			(struct option){option->name, option->type != OPTION_SWITCH, NULL, code_of(option)};
		if (option->letter)
			appendStringInfo(&letters, "%c%s", option->letter,
							 option->type == OPTION_SWITCH ? "" : ":");
	}
	for (int code, at = 1; (code = getopt_long(argc, argv, letters.data, longs, NULL)) != -1;
		 at = optind)
	{
		const Words *words = &line->before_dashes;

		if (code == CODE_OPERAND)
			words_add(&line->before_dashes, optarg);
		else if (code == CODE_HELP || (code == '?' && optopt == '?'))
			line->help = true;
		else if (code == 'V')
		{
			print_result(PROGRAM " " IDXADVISE_VERSION "\n");
			exit(EXIT_SUCCESS);
		}
		else if (code == ':')
			fail_usage("%s needs a value", argv[at]);
		else if (code == '?')
			fail_usage("unknown option %s%s", argv[at],
					   words->count > 1 && strcmp(words->items[0], "check") == 0
						   ? "; put -- before the command to run"
						   : "");
		for (const Option *option = known_options; option < known_options + lengthof(known_options);
			 option++)
			if (code == code_of(option))
			{
				line->given[option - known_options] = true;
				set_option(&line->options, option, optarg);
			}
	}
	while (optind < argc)
		words_add(&line->after_dashes, argv[optind++]);
}

static const Command *
command_named(const char *name)
{
	for (const Command *command = commands; command < commands + lengthof(commands); command++)
		if (strcmp(command->name, name) == 0)
			return command;
	fail_usage("unknown command \"%s\"", name);
}

/*
 * Gives check and import their operands.  For the other commands, a single one names the
 * database.
 */
static void
take_operands(CommandLine *line, const Command *command)
{
	Options *options = &line->options;
	Words operands = {0};

	if (command->bit == CHECK && (line->before_dashes.count > 1 || line->after_dashes.count == 0))
		fail_usage("check needs -- and then the command to run, as in: " PROGRAM
				   " check -- make test");
	for (int i = 1; i < line->before_dashes.count; i++)
		words_add(&operands, line->before_dashes.items[i]);
	for (int i = 0; i < line->after_dashes.count; i++)
		words_add(&operands, line->after_dashes.items[i]);
	if (command->bit & (CHECK | IMPORT))
		options->operands = operands;
	else if (operands.count > (options->dbname == NULL))
		fail_usage("too many arguments: \"%s\"", operands.items[operands.count - 1]);
	else if (operands.count == 1)
		options->dbname = operands.items[0];
}

/* Exits after --help, --version or wrong usage. */
Options
options_parse(int argc, char **argv)
{
	CommandLine line = {0};

	read_line(&line, argc, argv);

	const Command *command =
		line.before_dashes.count > 0 ? command_named(line.before_dashes.items[0]) : NULL;

	if (line.help)
	{
		help_print(command ? command->name : NULL);
		exit(EXIT_SUCCESS);
	}
	if (command == NULL)
		fail_usage("give a command: report, migration, apply, check, capture, export or import");
	for (const Option *option = known_options; option < known_options + lengthof(known_options);
		 option++)
		if (line.given[option - known_options] && !(option->commands & command->bit))
			fail_usage("%s has no option --%s", command->name, option->name);
	take_operands(&line, command);
	line.options.run = command->run;
	line.options.program = argv[0];
	return line.options;
}
