file(GLOB page_files CONFIGURE_DEPENDS page/*)
add_custom_command(
  OUTPUT embedded.cpp
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake presets.json ${page_files}
  COMMENT "Embedding the explorer's page")

# The page, its answers and the export. It needs no server, so the Python package can link it.
add_library(thalweg_explorer STATIC explorer.cpp scene.cpp site.cpp ${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp)
thalweg_settings(thalweg_explorer)
# No hot loop lives here, and the JSON library is slow to optimise.
target_compile_options(thalweg_explorer PRIVATE -O1)
target_include_directories(thalweg_explorer PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(thalweg_explorer PUBLIC thalweg::jobs PRIVATE fmt::fmt nlohmann_json::nlohmann_json)

add_library(thalweg_server STATIC server.cpp)
thalweg_settings(thalweg_server)
target_compile_options(thalweg_server PRIVATE -O1)
target_link_libraries(thalweg_server PUBLIC thalweg_explorer PRIVATE PkgConfig::httplib fmt::fmt Threads::Threads)
