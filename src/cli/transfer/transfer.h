/* The commands "export" and "import". */
#ifndef IDXADVISE_CLI_TRANSFER_TRANSFER_H
#define IDXADVISE_CLI_TRANSFER_TRANSFER_H

extern int export_run(const Options *options);
extern int import_run(const Options *options);

#endif
