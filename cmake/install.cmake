include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Each library has its own file of targets, so that a project need only find what its own choice links.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/thalweg)
foreach(name core jobs echo all distributed)
  if(TARGET thalweg_${name})
    install(TARGETS thalweg_${name} EXPORT thalweg_${name}
      ARCHIVE COMPONENT library INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
    install(EXPORT thalweg_${name} NAMESPACE thalweg:: DESTINATION ${package_folder} COMPONENT library)
  endif()
endforeach()
install(DIRECTORY include/thalweg TYPE INCLUDE COMPONENT library)

write_basic_package_version_file(thalwegConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/thalwegConfig.cmake ${PROJECT_BINARY_DIR}/thalwegConfigVersion.cmake
  DESTINATION ${package_folder} COMPONENT library)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/libthalweg-dev RENAME copyright COMPONENT library)

# install_printed(FOLDER/FILE WORD...) installs, under share/, what the command prints for these words.
function(install_printed path)
  cmake_path(GET path PARENT_PATH folder)
  set(file ${PROJECT_BINARY_DIR}/share/${path})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/${folder})
  add_custom_command(OUTPUT ${file} COMMAND thalweg ${ARGN} > ${file} DEPENDS thalweg)
  target_sources(thalweg_manual PRIVATE ${file})
  install(FILES ${file} DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder} COMPONENT command)
endfunction()

if(TARGET thalweg)
  install(TARGETS thalweg COMPONENT command)
  install(FILES LICENSE TYPE DOC RENAME copyright COMPONENT command)
  install(DIRECTORY docs examples TYPE DOC COMPONENT command PATTERN __pycache__ EXCLUDE)
  if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
    add_custom_target(thalweg_manual ALL)
    install_printed(man/man1/thalweg.1.gz --manual | gzip -9n)
    install_printed(bash-completion/completions/thalweg --completion bash)
    install_printed(zsh/vendor-completions/_thalweg --completion zsh)
    install_printed(fish/vendor_completions.d/thalweg.fish --completion fish)
  endif()
endif()
if(TARGET thalweg-mpi)
  install(TARGETS thalweg-mpi COMPONENT mpi)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/debian.cmake)
endif()
