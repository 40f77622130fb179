# `cpack` makes a package of each install component, so the command pulls in neither MPI nor headers.
set(CPACK_GENERATOR DEB)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Thalweg authors")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION math)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

set(CPACK_DEBIAN_COMMAND_PACKAGE_NAME thalweg)
set(CPACK_DEBIAN_COMMAND_PACKAGE_SUGGESTS "thalweg-mpi, bash-completion")
set(CPACK_DEBIAN_COMMAND_DESCRIPTION "The command, with its manual and examples.")

set(CPACK_DEBIAN_MPI_PACKAGE_NAME thalweg-mpi)
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "thalweg (= ${PROJECT_VERSION}), openmpi-bin")
set(CPACK_DEBIAN_MPI_DESCRIPTION "The option --mpi, which shares a fit or a solve among several machines.")

set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libthalweg-dev)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS "libeigen3-dev, libfmt-dev, libhwy-dev, libtbb-dev")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_RECOMMENDS
  "pkg-config, libutf8proc-dev, libtomlplusplus-dev, libsamplerate0-dev, libsndfile1-dev")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SUGGESTS libopenmpi-dev)
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "The C++ headers, static libraries and CMake package.")

include(CPack)
