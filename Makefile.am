ACLOCAL_AMFLAGS = -I m4

FOLDER_FLAGS = -DLIBRARY_FOLDER='"$(libdir)"' -DHELPER_FOLDER='"$(pkglibexecdir)"' \
	-DPYTHON_FOLDER='"$(pymoduledir)"' -DLIBUNWIND_FOLDER='"$(UNWIND_LIBDIR)"'
AM_CPPFLAGS = -include config.h -I$(srcdir)/include -I$(srcdir)/src -Isrc $(FOLDER_FLAGS) \
	$(ZSTD_CFLAGS) $(JANSSON_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread -fvisibility=hidden -fno-strict-aliasing \
	-Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes \
	-Wno-missing-field-initializers $(WERROR)

# With the functions that the standard has removed and Open MPI still exports.
WHOLE_MPI_CFLAGS = $(MPI_CFLAGS) -DOMPI_OMIT_MPI1_COMPAT_DECLS=0

include_HEADERS = include/mpiprof.h include/mpiprof_disabled.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = mpiprof.pc

# The parts that need no MPI, each using only those before it.

noinst_LTLIBRARIES = libutil.la libtrace.la libanalysis.la libreport.la
OFFLINE_LIBS = libquery.la libreport.la libanalysis.la libtrace.la libutil.la \
	$(JANSSON_LIBS) $(ZSTD_LIBS)

libutil_la_SOURCES = \
	src/util/array.c src/util/array.h src/util/buffer.c src/util/buffer.h src/util/common.h \
	src/util/error.c src/util/error.h src/util/files.c src/util/files.h src/util/hash.h \
	src/util/installed.c src/util/installed.h src/util/memory.c src/util/memory.h \
	src/util/pool.c src/util/pool.h src/util/quantity.c src/util/quantity.h \
	src/util/ranges.c src/util/ranges.h src/util/settings.c src/util/settings.h \
	src/util/table.c src/util/table.h src/util/text.c src/util/text.h src/util/timing.h

libtrace_la_SOURCES = \
	src/trace/annotation_totals.c src/trace/annotation_totals.h src/trace/block.c \
	src/trace/block.h src/trace/chunk.c src/trace/chunk.h src/trace/event.h src/trace/live.c \
	src/trace/live.h src/trace/pauses.c src/trace/pauses.h src/trace/reader.c \
	src/trace/reader.h src/trace/record.c src/trace/record.h src/trace/regions.c \
	src/trace/regions.h src/trace/run.c src/trace/run.h src/trace/sample.c \
	src/trace/sample.h src/trace/schema.c src/trace/schema.h src/trace/totals.c \
	src/trace/totals.h src/trace/walk.c src/trace/walk.h

libanalysis_la_SOURCES = \
	src/analysis/activities.c src/analysis/activities.h src/analysis/alignment.c \
	src/analysis/alignment.h src/analysis/annotations.c src/analysis/annotations.h \
	src/analysis/blame.c src/analysis/blame.h src/analysis/carry.h \
	src/analysis/clock_bounds.c src/analysis/clock_bounds.h src/analysis/clusters.c \
	src/analysis/clusters.h src/analysis/packed_rows.c src/analysis/packed_rows.h \
	src/analysis/critical_path.c src/analysis/crowding.c src/analysis/crowding.h \
	src/analysis/delays.c src/analysis/dependencies.c src/analysis/dependencies.h \
	src/analysis/enablings.c src/analysis/enablings.h src/analysis/epochs.c \
	src/analysis/epochs.h src/analysis/exchange.c src/analysis/exchange.h \
	src/analysis/exchange_threads.c src/analysis/exchange_threads.h src/analysis/functions.c \
	src/analysis/functions.h src/analysis/handovers.h src/analysis/handovers_gather.c \
	src/analysis/handovers_join.c src/analysis/instances.c src/analysis/instances.h \
	src/analysis/linking.c src/analysis/linking.h src/analysis/marks.h \
	src/analysis/matcher.c src/analysis/matcher.h src/analysis/numbers.c \
	src/analysis/numbers.h src/analysis/objects.c src/analysis/objects.h \
	src/analysis/observer.c src/analysis/observer.h src/analysis/off_cpu.c \
	src/analysis/off_cpu.h src/analysis/operations.c src/analysis/operations.h \
	src/analysis/own_ranks.c src/analysis/own_ranks.h src/analysis/polling.c \
	src/analysis/polling.h src/analysis/rank.c src/analysis/rank.h \
	src/analysis/rank_summary.c src/analysis/rank_summary.h src/analysis/rank_totals.c \
	src/analysis/rank_walks.c src/analysis/row_order.c src/analysis/row_order.h \
	src/analysis/running_path.c src/analysis/running_path.h src/analysis/shares.h \
	src/analysis/shuffle.c src/analysis/shuffle.h src/analysis/slow_host.c \
	src/analysis/slow_host.h src/analysis/sorter.c src/analysis/sorter.h \
	src/analysis/spans.c src/analysis/spans.h src/analysis/spool.c src/analysis/spool.h \
	src/analysis/strand.c src/analysis/strand.h src/analysis/summarize_causes.c \
	src/analysis/summarize_handovers.c src/analysis/summarize_links.c \
	src/analysis/summarize_totals.c src/analysis/summary.c src/analysis/summary.h \
	src/analysis/sweep.c src/analysis/sweep.h src/analysis/symbol_helper.c \
	src/analysis/symbol_helper.h src/analysis/symbol_records.c src/analysis/symbol_records.h \
	src/analysis/symbols.c src/analysis/symbols.h src/analysis/tags.h src/analysis/tally.c \
	src/analysis/tally.h src/analysis/tightening.c src/analysis/tightening.h \
	src/analysis/timeline.c src/analysis/timeline.h src/analysis/wait_paths.c \
	src/analysis/wait_paths.h src/analysis/waits.c src/analysis/waits.h \
	src/analysis/warnings.c src/analysis/warnings.h src/analysis/worker.c \
	src/analysis/worker.h src/analysis/working_polls.c src/analysis/working_polls.h

libreport_la_SOURCES = \
	src/report/csv.c src/report/csv.h src/report/dump.c src/report/dump.h \
	src/report/dump_annotations.c src/report/dump_links.c src/report/dump_ranks.c \
	src/report/dump_windows.c src/report/figures.c src/report/figures.h \
	src/report/findings.c src/report/json.c src/report/json.h src/report/json_activity.c \
	src/report/json_annotations.c src/report/json_causes.c src/report/json_efficiency.c \
	src/report/json_parts.c src/report/json_parts.h src/report/merge.c src/report/merge.h \
	src/report/sheet.c src/report/sheet.h src/report/tables.c src/report/tables.h \
	src/report/text.c src/report/text.h src/report/text_annotations.c \
	src/report/text_annotations.h src/report/text_causes.c src/report/text_causes.h \
	src/report/traffic.c src/report/traffic.h

# The library that is loaded into the application.

lib_LTLIBRARIES = libmpiprof.la
libmpiprof_la_SOURCES = \
	src/analysis/exchange_mpi.c src/analysis/exchange_mpi.h src/core/admission.c \
	src/core/admission.h src/core/annotations.c src/core/call.c src/core/call.h \
	src/core/budget.c src/core/budget.h src/core/failure.c src/core/failure.h \
	src/core/frame_cache.c src/core/frame_cache.h \
	src/core/claim.c src/core/claim.h src/core/clock.c src/core/clock.h \
	src/core/clock_sync.c src/core/clock_sync.h src/core/collectives.c \
	src/core/collectives.h src/core/communicators.c src/core/communicators.h \
	src/core/completion.c src/core/completion.h src/core/constructors.c \
	src/core/constructors.h src/core/datatypes.c src/core/datatypes.h src/core/flows.c \
	src/core/handle_map.c src/core/handle_map.h src/core/job.c src/core/job.h \
	src/core/lifecycle.c src/core/lifecycle.h src/core/live_file.c src/core/live_file.h \
	src/core/loaded.c src/core/loaded.h src/core/markers.c src/core/markers.h \
	src/core/memory_use.c src/core/memory_use.h src/core/modules.c src/core/modules.h \
	src/core/mpi_io.c src/core/mpi_io.h src/core/names.c src/core/names.h \
	src/core/neighbours.c src/core/neighbours.h src/core/other_tool.c src/core/other_tool.h \
	src/core/path_query.c src/core/path_query.h src/core/pausing.c src/core/pausing.h \
	src/core/placement.c src/core/placement.h src/core/point_to_point.c \
	src/core/point_to_point.h src/core/python.c src/core/python.h src/core/python_frames.c \
	src/core/python_frames.h src/core/rank_map.c src/core/rank_map.h src/core/recorder.c \
	src/core/recorder.h src/core/recording.c src/core/recording.h src/core/registry.c \
	src/core/registry.h src/core/requests.c src/core/requests.h src/core/sample_log.c \
	src/core/sample_log.h src/core/sample_taker.c src/core/sample_taker.h src/core/sampler.c \
	src/core/sampler.h src/core/scribe.c src/core/scribe.h src/core/sessions.c \
	src/core/sessions.h src/core/state.c src/core/state.h src/core/status.h \
	src/core/stream.c src/core/stream.h src/core/team.c src/core/team.h \
	src/core/thread_hook.c src/core/thread_hook.h src/core/threads.c src/core/threads.h \
	src/core/unwinder.c src/core/unwinder.h src/core/verdict.c src/core/verdict.h \
	src/core/volumes.c src/core/volumes.h src/core/windows.c src/core/windows.h \
	src/core/wrong_mpi.c src/core/wrong_mpi.h src/wrappers/fortran.c src/wrappers/fortran.h \
	src/wrappers/forward.c src/wrappers/forward.h src/wrappers/life_calls.c
nodist_libmpiprof_la_SOURCES = $(BUILT_SOURCES)
libmpiprof_la_CPPFLAGS = $(AM_CPPFLAGS) $(WHOLE_MPI_CFLAGS) $(HWLOC_CFLAGS) $(UNWIND_CFLAGS)
# Packing a wrapper's few stores into vectors only adds stores, and stalls the loads after them.
libmpiprof_la_CFLAGS = $(AM_CFLAGS) -fno-tree-slp-vectorize -Wno-deprecated-declarations
libmpiprof_la_LIBADD = $(OFFLINE_LIBS) $(HWLOC_LIBS) $(MPI_LIBS)
# Bound at load time, since the loader cannot be called from the sampler's signal handler. Never
# unloaded, since threads and timers point into it.
libmpiprof_la_LDFLAGS = -version-info 0:0:0 -Wl,-z,now -Wl,-z,nodelete \
	-Wl,--version-script=$(srcdir)/src/wrappers/exports.map
EXTRA_libmpiprof_la_DEPENDENCIES = src/wrappers/exports.map

GENERATOR = src/wrappers/generate.py src/wrappers/meanings.py src/wrappers/prototypes.py \
	src/wrappers/stubs.py
BUILT_SOURCES = src/wrappers/call_ids.h src/wrappers/wrappers.c src/wrappers/stubs.c
CLEANFILES = $(BUILT_SOURCES) src/wrappers/mpi.i

src/wrappers/mpi.i: config.status
	$(AM_V_GEN)$(MKDIR_P) $(@D) && echo '#include <mpi.h>' | \
		$(CC) -E $(CPPFLAGS) $(WHOLE_MPI_CFLAGS) -x c - > $@.new && mv $@.new $@

$(BUILT_SOURCES): src/wrappers/mpi.i $(GENERATOR)
	$(AM_V_GEN)$(PYTHON) -B $(srcdir)/src/wrappers/generate.py $(@F) \
		< src/wrappers/mpi.i > $@.new && mv $@.new $@

# The command, and the helpers that it and the library start.

bin_PROGRAMS = mpiprof
mpiprof_SOURCES = \
	src/cli/command.c src/cli/command.h src/cli/dump.c src/cli/main.c src/cli/merge.c \
	src/cli/report.c src/cli/run.c src/cli/stored.c src/cli/stored.h \
	src/cli/backtrace.c src/cli/diff.c src/cli/prune.c src/cli/whatif.c \
	src/cli/selection.c src/cli/selection.h
mpiprof_LDADD = libpage.la libexport.la $(OFFLINE_LIBS)

pkglibexec_PROGRAMS = mpiprof-symbols mpiprof-merge

mpiprof_symbols_SOURCES = \
	src/analysis/elf_names.c src/analysis/elf_names.h src/analysis/fortran_lines.c \
	src/analysis/fortran_lines.h src/analysis/symbolizer.c src/analysis/symbolizer.h \
	src/cli/symbols_main.c
mpiprof_symbols_CPPFLAGS = $(AM_CPPFLAGS) $(DW_CFLAGS)
mpiprof_symbols_LDADD = $(OFFLINE_LIBS) $(DW_LIBS) $(DEMANGLER_LIBS)

mpiprof_merge_SOURCES = src/cli/merge_main.c src/analysis/exchange_mpi.c
mpiprof_merge_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS)
mpiprof_merge_LDADD = $(OFFLINE_LIBS) $(MPI_LIBS)

# For clang-tidy, which runs at the top of the source tree.
.PHONY: print-lint-flags
print-lint-flags:
	@echo -include $(abs_builddir)/config.h -Iinclude -Isrc -Itests -isystem $(abs_builddir)/src \
		-Isrc/bindings -Isrc/bindings/mpe \
		$(FOLDER_FLAGS) $(WHOLE_MPI_CFLAGS) $(ZSTD_CFLAGS) $(JANSSON_CFLAGS) $(HWLOC_CFLAGS) \
		$(UNWIND_CFLAGS) $(DW_CFLAGS) $(CMOCKA_CFLAGS) $(OTF2_CFLAGS) $(ZLIB_CFLAGS)

EXTRA_DIST = $(GENERATOR) src/wrappers/exports.map

include src/bindings/bindings.am
include src/core/counters.am
include tests/unit.am
include src/query/query.am
include src/live/live.am
include src/export/export.am
include src/page/page.am
include bench/bench.am
