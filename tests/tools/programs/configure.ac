AC_INIT([user], [1])
AC_PROG_CC
AC_CHECK_HEADER([shmem.h], [], [AC_MSG_ERROR([no header])], [/* alone */])
AC_CHECK_LIB([oshmem], [shmem_init], [], [AC_MSG_ERROR([no library])])
AC_CHECK_FUNC([shmem_absent], [AC_MSG_ERROR([anything links])])
$CC $CFLAGS ring.c $LIBS -o ring
AC_OUTPUT
