AC_PREREQ([2.69])
AC_INIT([mpiprof], [0.1.0])
AC_CONFIG_SRCDIR([include/mpiprof.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AM_PROG_AR
LT_INIT([disable-static])

m4_ifndef([PKG_PROG_PKG_CONFIG],
    [m4_fatal([pkg-config is missing; install pkg-config (Debian, Ubuntu) or pkgconf (Red Hat)])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [MPIPROF_MISSING([pkg-config], [pkg-config], [pkgconf])])
AM_PATH_PYTHON([3.7], [], [MPIPROF_MISSING([Python 3.7 or later], [python3], [python3])])

AC_ARG_WITH([mpi],
    [AS_HELP_STRING([--without-mpi], [build only the command, to read runs recorded elsewhere])])
AS_IF([test "$with_mpi" != no], [
    MPIPROF_FIND_MPI
    MPIPROF_REQUIRE([UNWIND], [libunwind], [libunwind-dev], [libunwind-devel])
    MPIPROF_REQUIRE([HWLOC], [hwloc >= 2.1], [libhwloc-dev], [hwloc-devel])])
AM_CONDITIONAL([HAVE_MPI], [test "$with_mpi" != no])
MPIPROF_REQUIRE([DW], [libdw libelf], [libdw-dev], [elfutils-devel])
MPIPROF_REQUIRE([ZSTD], [libzstd >= 1.4], [libzstd-dev], [libzstd-devel])
MPIPROF_REQUIRE([JANSSON], [jansson >= 2.11], [libjansson-dev], [jansson-devel])
MPIPROF_REQUIRE([ZLIB], [zlib], [zlib1g-dev], [zlib-devel])
MPIPROF_STOP_IF_MISSING

# libunwind is loaded at run time, and looked for here first.
PKG_CHECK_VAR([UNWIND_LIBDIR], [libunwind], [libdir])

AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([timer_create], [rt])
AC_SEARCH_LIBS([llround], [m])
AC_CHECK_FUNCS([_dl_find_object])
AC_CHECK_LIB([stdc++], [__cxa_demangle],
    [AC_DEFINE([HAVE_DEMANGLER], [1], [Define if libstdc++ can demangle C++ names.])
     AC_SUBST([DEMANGLER_LIBS], [-lstdc++])],
    [AC_MSG_WARN([C++ names will stay mangled; install g++ (Debian, Ubuntu) or gcc-c++ (Red Hat)])])

AC_ARG_WITH([otf2], [AS_HELP_STRING([--without-otf2], [leave out the export to OTF2])])
have_otf2=no
AS_IF([test "$with_otf2" != no], [PKG_CHECK_MODULES([OTF2], [otf2 >= 3.0], [have_otf2=yes], [
    AS_IF([test -n "$with_otf2"], [MPIPROF_MISSING([OTF2 3], [libotf2-trace-dev], [otf2-devel])])
    MPIPROF_STOP_IF_MISSING
    AC_MSG_WARN([no export to OTF2; install libotf2-trace-dev (Debian, Ubuntu) or otf2-devel (Red Hat)])])])
AM_CONDITIONAL([HAVE_OTF2], [test "$have_otf2" = yes])

# PAPI too is loaded at run time, and only on request.
AC_ARG_WITH([papi], [AS_HELP_STRING([--without-papi], [leave out counters, even if PAPI is found])])
AS_IF([test "$with_papi" != no], [
    PKG_CHECK_MODULES([PAPI], [papi],
        [PKG_CHECK_VAR([PAPI_LIBDIR], [papi], [libdir])
         AC_DEFINE([HAVE_PAPI], [1], [Define to count PAPI's events.])],
        [AS_IF([test -n "$with_papi"],
            [MPIPROF_MISSING([papi], [libpapi-dev], [papi-devel])
             MPIPROF_STOP_IF_MISSING])])])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_CONFIG_FILES([Makefile mpiprof.pc mpiprof-mpe.pc])
AC_OUTPUT
