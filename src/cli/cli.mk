# Builds and installs the client.  PGXS's PROGRAM cannot share a Makefile with a
# module, so these rules add to its targets.

CLIENT = src/cli/pg_idxadvise$(X)
CLIENT_OBJS = $(patsubst %.c,%.o,$(filter src/cli/%,$(SOURCES))) \
	src/sqltext/tokens.o src/sqltext/statement_text.o

# Last, since libpq's directory can hold the pg_config.h of another major.
$(CLIENT_OBJS): override CPPFLAGS += -I$(includedir)

# PGXS's libpq_pgport does not name these on every installation.
CLIENT_LIBS = -L$(pkglibdir) -lpgcommon -lpgport $(libpq) $(filter -lintl,$(LIBS)) -lz -lm

$(CLIENT): $(CLIENT_OBJS)
	$(CC) $(CFLAGS) $^ $(CLIENT_LIBS) $(LDFLAGS) $(LDFLAGS_EX) -o $@

all: $(CLIENT)
install: install-client
uninstall: uninstall-client
clean: clean-client

install-client: $(CLIENT)
	$(MKDIR_P) '$(DESTDIR)$(bindir)'
	$(INSTALL_PROGRAM) $(CLIENT) '$(DESTDIR)$(bindir)'

uninstall-client:
	rm -f '$(DESTDIR)$(bindir)/$(notdir $(CLIENT))'

clean-client:
	rm -f $(CLIENT) $(CLIENT_OBJS)

.PHONY: install-client uninstall-client clean-client
