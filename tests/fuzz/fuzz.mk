# Builds the fuzz target with clang, whatever CC is. scripts/fuzz sets FUZZ_LEVEL, and reads this
# after a build's Makefile.

FUZZ_CC = clang
FUZZ_FLAGS = -std=gnu11 -$(FUZZ_LEVEL) -gline-tables-only -pthread -fno-strict-aliasing \
	-fsanitize=address,undefined
FUZZED_SOURCES = $(filter-out %/helper.c,$(filter %.c,$(libutil_la_SOURCES) \
	$(libtrace_la_SOURCES) $(libanalysis_la_SOURCES) $(liblive_la_SOURCES) \
	$(libcommon_la_SOURCES) $(libfields_la_SOURCES) $(libmerge_la_SOURCES) \
	$(libreport_la_SOURCES) $(libquery_la_SOURCES) $(libexport_la_SOURCES) \
	$(libanswers_la_SOURCES) $(libcsv_la_SOURCES) \
	$(libpage_la_SOURCES) $(nodist_libpage_la_SOURCES))) tests/fuzz/target.c tests/fuzz/uses.c
FUZZED_OBJECTS = $(FUZZED_SOURCES:%.c=fuzz/$(FUZZ_LEVEL)/%.o)

fuzz/$(FUZZ_LEVEL)/%.o: %.c
	@mkdir -p $(@D)
	$(FUZZ_CC) $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp \
		-MMD -MP $(AM_CPPFLAGS) $(OTF2_CFLAGS) $(ZLIB_CFLAGS) -I$(srcdir)/tests \
		-c -o $@ $<

fuzz/$(FUZZ_LEVEL)/target: $(FUZZED_OBJECTS)
	$(FUZZ_CC) $(FUZZ_FLAGS) -fsanitize=fuzzer -o $@ $^ $(JANSSON_LIBS) $(ZSTD_LIBS) \
		$(OTF2_LIBS) $(ZLIB_LIBS) $(LIBS)

fuzz/seed: tests/fuzz/seed.c libanalysis.la libtrace.la libutil.la
	@mkdir -p $(@D)
	$(LIBTOOL) --quiet --tag=CC --mode=link $(CC) $(AM_CPPFLAGS) -I$(srcdir)/tests $(AM_CFLAGS) \
		$(CFLAGS) $(LDFLAGS) -o $@ $^ $(ZSTD_LIBS) $(LIBS)

-include $(FUZZED_OBJECTS:.o=.d)
