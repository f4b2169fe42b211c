# Finds the MPI libraries to build adapters for. Each gets a folder under `adapters`, and there the
# file mpi.mk, for src/wrappers/mpi/adapter.mk.

# Sets its_cflags and its_libs from the compiler wrapper in $wrapper. The flags are taken from it, so
# that all parts are built by one compiler.
AC_DEFUN([MPIPROF_READ_WRAPPER], [
    its_cflags= its_libs=
    for word in `$wrapper -show 2>/dev/null | tr -d '"'`; do
        AS_CASE([$word],
            [-I* | -D*], [its_cflags="$its_cflags $word"],
            [-L* | -l*], [its_libs="$its_libs $word"])
    done
    MPIPROF_ADD_RPATH([its_libs])])

# Sets its_description and its_family, from what mpi.h says of itself. Those that derive from MPICH
# come first. The families are those of src/util/mpi_family.h.
AC_DEFUN([MPIPROF_DESCRIBE_MPI], [
    cat >conftest.c <<END
#include <mpi.h>
#if defined(MPI_ABI_VERSION) && !defined(OPEN_MPI) && !defined(MPICH_VERSION)
description: Standard ABI MPI_ABI_VERSION . MPI_ABI_SUBVERSION
#elif defined(OPEN_MPI)
description: Open MPI OMPI_MAJOR_VERSION . OMPI_MINOR_VERSION . OMPI_RELEASE_VERSION
#elif defined(I_MPI_VERSION)
description: Intel MPI I_MPI_VERSION
#elif defined(CRAY_MPICH_VERSION)
description: Cray "MPICH" CRAY_MPICH_VERSION
#elif defined(MVAPICH2_VERSION)
description: "MVAPICH2" MVAPICH2_VERSION
#elif defined(MVAPICH_VERSION)
description: "MVAPICH" MVAPICH_VERSION
#elif defined(MPICH_VERSION)
description: "MPICH" MPICH_VERSION
#else
description: MPI MPI_VERSION . MPI_SUBVERSION
#endif
END
    its_description=`$CC -E -P $CPPFLAGS conftest.c | tr -d '"' |
        sed -n 's/ \. /./g; s/^description: //p'`
    rm -f conftest.c
    AS_CASE([$its_description],
        [Standard*], [its_family="the standard ABI"],
        ["Open MPI "@<:@1-5@:>@.*], [its_family="Open MPI"],
        [Open*], [its_family="Open MPI 6"],
        ["MPI "*], [its_family="another MPI"],
        [its_family=MPICH])])

# Sets its_files to the real names of the libraries, which carry their whole versions.
AC_DEFUN([MPIPROF_NAME_LIBRARIES], [
    its_files=
    for word in $its_libs; do
        AS_CASE([$word], [-l*], [name=lib${word@%:@-l}.so], [continue])
        file=`$CC -print-file-name=$name`
        for folder in $its_libs; do
            AS_IF([test -f "${folder@%:@-L}/$name"], [file=${folder@%:@-L}/$name; break])
        done
        its_files="$its_files `basename "\`realpath "$file"\`"`"
    done])

# MPIPROF_STATUS_FIELD(FIELD, MACRO)
AC_DEFUN([MPIPROF_STATUS_FIELD], [
    AC_COMPILE_IFELSE([AC_LANG_PROGRAM([#include <mpi.h>], [return !sizeof(MPI_STATUS_IGNORE->$1);])],
        [its_cflags="$its_cflags -D$2"])])

# Adds an adapter for its_cflags and its_libs, unless there is one for the same MPI. Leaves
# its_description empty if they are not those of MPI 3 or later.
AC_DEFUN([MPIPROF_ADD_ADAPTER], [
    # Its folders go first, since those of other libraries may hold another MPI.
    its_folders= its_description=
    for word in $its_libs; do
        AS_CASE([$word], [-L* | -Wl,-rpath,*], [its_folders="$its_folders $word"])
    done
    mpiprof_saved_cppflags=$CPPFLAGS mpiprof_saved_ldflags=$LDFLAGS mpiprof_saved_libs=$LIBS
    CPPFLAGS="$its_cflags $CPPFLAGS" LDFLAGS="$its_folders $LDFLAGS" LIBS="$its_libs $LIBS"
    AC_LINK_IFELSE([AC_LANG_PROGRAM([#include <mpi.h>], [return PMPI_Ibarrier(MPI_COMM_SELF, 0);])], [
        MPIPROF_DESCRIBE_MPI
        MPIPROF_NAME_LIBRARIES
        MPIPROF_STATUS_FIELD([_ucount], [HAVE_MPI_STATUS__UCOUNT])
        MPIPROF_STATUS_FIELD([count_hi_and_cancelled], [HAVE_MPI_STATUS_COUNT_HI_AND_CANCELLED])])
    CPPFLAGS=$mpiprof_saved_cppflags LDFLAGS=$mpiprof_saved_ldflags LIBS=$mpiprof_saved_libs
    name=`AS_ECHO_N(["$its_description"]) | tr A-Z a-z | tr -c a-z0-9. -`
    AS_CASE(["$ADAPTERS "], [*" $name "*], [name=])
    AS_IF([test -n "$name"], [
        # With the functions that the standard has removed and Open MPI still exports.
        its_cflags="$its_cflags -DOMPI_OMIT_MPI1_COMPAT_DECLS=0"
        ADAPTERS="$ADAPTERS $name"
        mpi_description="${mpi_description:+$mpi_description, }$its_description"
        : "${FIRST_MPI_CFLAGS:=$its_cflags}"
        AS_MKDIR_P([adapters/$name])
        cat >conftest.mk <<END
ITS_DESCRIPTION = $its_description
ITS_FAMILY = $its_family
ITS_CFLAGS = $its_cflags
ITS_FOLDERS = $its_folders
ITS_LIBS = $its_libs
ITS_FILES = $its_files
END
        cmp -s conftest.mk adapters/$name/mpi.mk || mv conftest.mk adapters/$name/mpi.mk
    ])])

# Sets mpiprof_wrappers to the compiler wrappers to try, a line each.
AC_DEFUN([MPIPROF_LIST_WRAPPERS], [
    AS_CASE([$with_mpi], [yes], [mpiprof_named=], [mpiprof_named=$with_mpi])
    AS_IF([test -n "$MPI_CFLAGS$MPI_LIBS"], [mpiprof_named="MPI_LIBS,$mpiprof_named"],
        [test -n "$MPICC"], [mpiprof_named="$MPICC,$mpiprof_named"])
    mpiprof_wrappers=`AS_ECHO(["$mpiprof_named"]) | tr , '\n' |
        sed "s/^ *//; s/ *$//; s|^~/|$HOME/|; /^$/d"`
    AS_IF([test -z "$mpiprof_wrappers"], [
        mpiprof_wrappers=`IFS=:; for folder in $PATH; do
            for file in "$folder"/mpicc "$folder"/mpicc@<:@._-@:>@* "$folder"/mpiic@<:@cx@:>@; do
                test -x "$file" && AS_ECHO(["$file"])
            done
        done`])])

AC_DEFUN([MPIPROF_FIND_MPIS], [
    AC_ARG_VAR([MPICC], [the compiler wrapper of the MPI library to profile])
    AC_ARG_VAR([MPI_CFLAGS], [compiler flags for MPI, in place of those of MPICC])
    AC_ARG_VAR([MPI_LIBS], [linker flags for MPI, in place of those of MPICC])
    AC_SUBST([ADAPTERS], [])
    AC_SUBST([FIRST_MPI_CFLAGS], [])
    MPIPROF_LIST_WRAPPERS
    mpiprof_unusable= mpi_description= ADAPTERS= FIRST_MPI_CFLAGS=
    while read -r wrapper <&9; do
        AS_IF([test -d "$wrapper/bin"], [wrapper=$wrapper/bin/mpicc],
            [test -d "$wrapper"], [wrapper=$wrapper/mpicc])
        AC_MSG_CHECKING([for MPI 3 or later from ${wrapper:-the compiler itself}])
        AS_CASE([$wrapper],
            [MPI_LIBS | ""], [its_cflags=$MPI_CFLAGS its_libs=$MPI_LIBS],
            [MPIPROF_READ_WRAPPER])
        MPIPROF_ADD_ADAPTER
        AC_MSG_RESULT([${its_description:-no}])
        AS_IF([test -z "$its_description" && test -n "$mpiprof_named"],
            [mpiprof_unusable="$mpiprof_unusable${mpiprof_unusable:+ and }$wrapper"])
    done 9<<END
$mpiprof_wrappers
END
    AS_IF([test -n "$ADAPTERS" && test -z "$mpiprof_unusable"],
        [AC_DEFINE([HAVE_MPI], [1], [Define if the library that records runs is built.])],
        [mpiprof_advice="
  To only read runs that were recorded elsewhere, configure --without-mpi."
         MPIPROF_MISSING([MPI${mpiprof_unusable:+ from $mpiprof_unusable}],
             [libopenmpi-dev openmpi-bin], [openmpi-devel])])])
