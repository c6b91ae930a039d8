project('user', 'c')
mpi = dependency('mpi', language: 'c')
part = shared_library('part', 'part.c', dependencies: mpi)
executable('user', 'user.c', link_with: part, dependencies: mpi)
