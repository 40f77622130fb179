find_package(Python 3.11 REQUIRED COMPONENTS Interpreter OPTIONAL_COMPONENTS Development.Module)
if(NOT TARGET Python::Module)
  message(FATAL_ERROR "Python's headers are missing. On Debian, install them with:\n"
                      "  sudo apt-get install python3-dev")
endif()
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG QUIET)
if(NOT nanobind_FOUND)
  message(FATAL_ERROR "nanobind is missing. Install it with:\n  ${Python_EXECUTABLE} -m pip install nanobind")
endif()

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(thalweg_python NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
thalweg_settings(thalweg_python)
# No hot loop lives here.
target_compile_options(thalweg_python PRIVATE -O1)
target_compile_definitions(thalweg_python PRIVATE THALWEG_VERSION="${PROJECT_VERSION}")
target_link_libraries(thalweg_python PRIVATE thalweg::thalweg thalweg_explorer fmt::fmt)
# Exporting only the entry point makes the import quicker, and lets the linker drop what Python never calls.
target_link_options(thalweg_python PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL,--as-needed>)
set(package ${CMAKE_CURRENT_BINARY_DIR}/thalweg)
set_target_properties(thalweg_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
  install(TARGETS thalweg_python LIBRARY DESTINATION thalweg COMPONENT python)
  if(THALWEG_CLI)
    install(TARGETS thalweg RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
  endif()
else()
  # With links to the sources beside the module, this build folder can go on PYTHONPATH.
  file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/thalweg
    thalweg/*.py thalweg/*.pyi thalweg/py.typed)
  foreach(module IN LISTS modules)
    cmake_path(GET module PARENT_PATH folder)
    file(MAKE_DIRECTORY ${package}/${folder})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/thalweg/${module} ${package}/${module} SYMBOLIC)
  endforeach()
endif()
