# Everything but main, so that the command that runs under MPI shares it.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(thalweg_commands STATIC ${sources})
thalweg_settings(thalweg_commands)
# No hot loop lives here, and CLI11 and the JSON library are slow to optimise.
target_compile_options(thalweg_commands PRIVATE -O1)
set_source_files_properties(parse.cpp PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -O0 COMPILE_DEFINITIONS THALWEG_VERSION="${PROJECT_VERSION}")
target_precompile_headers(thalweg_commands PRIVATE ${thalweg_common_headers})
target_include_directories(thalweg_commands PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(thalweg_commands
  PUBLIC thalweg::thalweg thalweg_server fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE CLI11::CLI11)

add_executable(thalweg main.cpp)
thalweg_settings(thalweg)
target_link_libraries(thalweg PRIVATE thalweg_commands)

if(TARGET thalweg::distributed)
  add_executable(thalweg-mpi mpi/main.cpp)
  thalweg_settings(thalweg-mpi)
  target_link_libraries(thalweg-mpi PRIVATE thalweg_commands thalweg::distributed)
  add_dependencies(thalweg thalweg-mpi)
endif()
