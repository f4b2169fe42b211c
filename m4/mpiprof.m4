# MPIPROF_MISSING(WHAT, DEBIAN-PACKAGES, RED-HAT-PACKAGES)
# Notes that something is missing, so that one run of configure can name it all.
AC_DEFUN([MPIPROF_MISSING], [
    mpiprof_missing="${mpiprof_missing:+$mpiprof_missing, }$1"
    mpiprof_debian="$mpiprof_debian $2"
    mpiprof_red_hat="$mpiprof_red_hat $3"])

AC_DEFUN([MPIPROF_STOP_IF_MISSING], [
    AS_IF([test -n "$mpiprof_missing"], [AC_MSG_ERROR([not found: $mpiprof_missing
  On Debian or Ubuntu:  apt-get install$mpiprof_debian
  On Red Hat or Fedora: dnf install$mpiprof_red_hat
  Elsewhere, load the modules, or set PKG_CONFIG_PATH and MPICC.$mpiprof_advice])])])

# MPIPROF_ADD_RPATH(VARIABLE)
# Lets the libraries that the variable's flags name be found in a job that has loaded no modules.
AC_DEFUN([MPIPROF_ADD_RPATH], [
    for word in $$1; do
        AS_CASE([$word], [-L*], [$1="$$1 -Wl,-rpath,${word@%:@-L}"])
    done])

# MPIPROF_REQUIRE(PREFIX, MODULES, DEBIAN-PACKAGE, RED-HAT-PACKAGE)
AC_DEFUN([MPIPROF_REQUIRE], [
    PKG_CHECK_MODULES([$1], [$2], [MPIPROF_ADD_RPATH([$1_LIBS])],
        [MPIPROF_MISSING([$2], [$3], [$4])])])

# MPIPROF_OPTIONAL(PREFIX, MODULE, OLDEST-VERSION, DEBIAN-PACKAGE, RED-HAT-PACKAGE, FEATURE)
# Adds the option --without-MODULE. Where the library is used, defines HAVE_PREFIX and
# PREFIX_DESCRIPTION, and sets the conditional HAVE_PREFIX.
AC_DEFUN([MPIPROF_OPTIONAL], [
    AC_ARG_WITH([$2], [AS_HELP_STRING([--without-$2], [leave out $6, even if $1 is found])])
    have_$2=no
    AS_IF([test "$with_$2" != no], [PKG_CHECK_MODULES([$1], [$2 >= $3], [
        have_$2="$1 `$PKG_CONFIG --modversion $2 2>/dev/null`"
        AC_DEFINE([HAVE_$1], [1], [Define for $6.])
        AC_DEFINE_UNQUOTED([$1_DESCRIPTION], ["$have_$2"], [The name and version of $1.])], [
        AS_IF([test -n "$with_$2"], [MPIPROF_MISSING([$2 >= $3], [$4], [$5])])
        advice_$2=" (needs $4 on Debian, $5 on Red Hat)"])])
    AM_CONDITIONAL([HAVE_$1], [test "$have_$2" != no])])

# MPIPROF_FOLDER(VARIABLE, FOLDER, [START])
# Substitutes the folder as a plain path, or as one that is relative to START. Autoconf's own are
# left in terms of ${prefix}, for make to expand.
AC_DEFUN([MPIPROF_FOLDER], [
    $1=`
        test "$prefix" != NONE || prefix=$ac_default_prefix
        test "$exec_prefix" != NONE || exec_prefix=$prefix
        folder=$2 start=$3
        for round in 1 2 3; do eval "folder=\"$folder\" start=\"$start\""; done
        m4_ifval([$3],
            [$PYTHON -c 'import os, sys; print(os.path.relpath(*sys.argv@<:@1:@:>@))' \
                "$folder/" "$start/"],
            [AS_ECHO(["$folder"])])`
    AC_SUBST([$1])])

# Sets mpi_description from what mpi.h says of itself. Those that derive from MPICH come first.
AC_DEFUN([MPIPROF_DESCRIBE_MPI], [
    cat >conftest.c <<END
#include <mpi.h>
#if defined(OPEN_MPI)
mpiprof: Open MPI OMPI_MAJOR_VERSION . OMPI_MINOR_VERSION . OMPI_RELEASE_VERSION
#elif defined(I_MPI_VERSION)
mpiprof: Intel MPI I_MPI_VERSION
#elif defined(CRAY_MPICH_VERSION)
mpiprof: Cray "MPICH" CRAY_MPICH_VERSION
#elif defined(MVAPICH2_VERSION)
mpiprof: "MVAPICH2" MVAPICH2_VERSION
#elif defined(MVAPICH_VERSION)
mpiprof: "MVAPICH" MVAPICH_VERSION
#elif defined(MPICH_VERSION)
mpiprof: "MPICH" MPICH_VERSION
#else
mpiprof: MPI MPI_VERSION . MPI_SUBVERSION
#endif
END
    mpi_description=`$CC -E -P $CPPFLAGS conftest.c | tr -d '"' |
        sed -n 's/ \. /./g; s/^mpiprof: //p'`
    rm -f conftest.c
    AC_DEFINE_UNQUOTED([MPI_DESCRIPTION], ["$mpi_description"], [The MPI library's name and version.])])

# Sets MPI_CFLAGS and MPI_LIBS from the compiler wrapper, so that the parts which need no MPI are
# built without it.
AC_DEFUN([MPIPROF_FIND_MPI], [
    AC_ARG_VAR([MPICC], [the compiler wrapper of the MPI library to profile])
    AC_ARG_VAR([MPI_CFLAGS], [compiler flags for MPI, in place of those of MPICC])
    AC_ARG_VAR([MPI_LIBS], [linker flags for MPI, in place of those of MPICC])
    : "${MPICC=mpicc}"
    AC_MSG_CHECKING([for the flags of $MPICC])
    AS_IF([test -z "$MPI_CFLAGS$MPI_LIBS"], [
        for word in `$MPICC -show 2>/dev/null`; do
            AS_CASE([$word],
                [-I*], [MPI_CFLAGS="$MPI_CFLAGS -isystem ${word@%:@-I}"],
                [-D*], [MPI_CFLAGS="$MPI_CFLAGS $word"],
                [-L* | -l*], [MPI_LIBS="$MPI_LIBS $word"])
        done
        MPIPROF_ADD_RPATH([MPI_LIBS])])
    AC_MSG_RESULT([${MPI_LIBS:-none}])

    mpiprof_saved_cppflags=$CPPFLAGS
    mpiprof_saved_libs=$LIBS
    CPPFLAGS="$CPPFLAGS $MPI_CFLAGS"
    LIBS="$MPI_LIBS $LIBS"
    AC_MSG_CHECKING([for MPI 3 or later])
    AC_LINK_IFELSE([AC_LANG_PROGRAM([#include <mpi.h>], [return PMPI_Ibarrier(MPI_COMM_SELF, 0);])],
        [AC_MSG_RESULT([yes])
         AC_DEFINE([HAVE_MPI], [1], [Define if the library that records runs is built.])
         MPIPROF_DESCRIBE_MPI],
        [AC_MSG_RESULT([no])
         mpiprof_advice="
  To only read runs that were recorded elsewhere, configure --without-mpi."
         MPIPROF_MISSING([MPI], [libopenmpi-dev openmpi-bin], [openmpi-devel])])
    AC_CHECK_MEMBERS([MPI_Status._ucount, MPI_Status.count_hi_and_cancelled], [], [],
        [#include <mpi.h>])
    CPPFLAGS=$mpiprof_saved_cppflags
    LIBS=$mpiprof_saved_libs])
