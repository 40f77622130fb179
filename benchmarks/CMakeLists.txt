# thalweg_benchmark(NAME LIBRARY...) makes NAME_benchmark from NAME.cpp.
function(thalweg_benchmark name)
  add_executable(${name}_benchmark ${name}.cpp)
  thalweg_settings(${name}_benchmark)
  # Peers that live in headers get all of this processor. The library was built for any.
  target_compile_options(${name}_benchmark PRIVATE -march=native)
  target_link_libraries(${name}_benchmark PRIVATE ${ARGN} fmt::fmt)
endfunction()

thalweg_benchmark(network thalweg::jobs)
thalweg_benchmark(tables thalweg::jobs)

# A library, so that Python can give it and the peers the same arrays.
add_library(glm_benchmark MODULE glm.cpp)
thalweg_settings(glm_benchmark)
set_target_properties(glm_benchmark PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(glm_benchmark PRIVATE thalweg::jobs)

find_package(Ceres REQUIRED)

pkg_check_modules(echo_peers REQUIRED IMPORTED_TARGET speexdsp webrtc-audio-processing)
thalweg_benchmark(echo thalweg::thalweg PkgConfig::echo_peers)

find_package(OpenMP REQUIRED)
thalweg_benchmark(solve thalweg::thalweg OpenMP::OpenMP_CXX)
thalweg_benchmark(curves thalweg::jobs Ceres::ceres nlohmann_json::nlohmann_json)
thalweg_benchmark(long_formulas thalweg::jobs Ceres::ceres nlohmann_json::nlohmann_json)

find_library(LBFGS_LIBRARY lbfgs REQUIRED)
thalweg_benchmark(minimize thalweg::core Ceres::ceres ${LBFGS_LIBRARY})
add_library(standard_problems MODULE standard_problems.cpp)
thalweg_settings(standard_problems)
target_link_libraries(standard_problems PRIVATE thalweg::core fmt::fmt)
