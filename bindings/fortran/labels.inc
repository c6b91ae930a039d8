! A routine whose buffer outlasts the call must get the array itself. Unless the routine is BIND(C),
! gfortran passes a copy of a section such as particles%mass. Before version 12, though, its BIND(C)
! descriptors could damage the bounds of the caller's array.
#if __GNUC__ >= 12
#define LABEL(text) bind(c, name=text)
#define AND_LABEL(text) , bind(c, name=text)
#else
#define LABEL(text)
#define AND_LABEL(text)
#endif
