# Warnings and language settings for every target of the project.
function(thalweg_settings target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wno-missing-field-initializers -fno-math-errno -fno-semantic-interposition)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  # SSSE3 alone is too rare to be worth a fifth copy of each kernel, and SVE allows no arrays of vectors.
  target_compile_definitions(${target} PRIVATE
    "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
endfunction()

# Precompiled headers shorten a cold build. A compiler cache does better without them, and in an
# unoptimised build they make GCC 12 reject the vector intrinsics.
if(CMAKE_CXX_COMPILER_LAUNCHER OR NOT CMAKE_BUILD_TYPE STREQUAL Release)
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
endif()
set(thalweg_common_headers <algorithm> <array> <chrono> <cmath> <functional> <map> <memory> <numeric>
  <optional> <span> <stdexcept> <string> <variant> <vector> <fmt/core.h>)

# thalweg_library(NAME FOLDER...) makes thalweg::NAME from every source file in the folders.
function(thalweg_library name)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  add_library(thalweg_${name} STATIC ${sources})
  add_library(thalweg::${name} ALIAS thalweg_${name})
  set_target_properties(thalweg_${name} PROPERTIES EXPORT_NAME ${name})
  # Inside another project, only the libraries that it links are built.
  if(NOT PROJECT_IS_TOP_LEVEL AND NOT THALWEG_INSTALL)
    set_target_properties(thalweg_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
  thalweg_settings(thalweg_${name})
  target_include_directories(thalweg_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  # A caller built with other vector flags aligns Eigen's memory another way. With its own namespace,
  # the library's copy of Eigen's templates can never be merged with the caller's by the linker.
  target_compile_definitions(thalweg_${name} PRIVATE Eigen=thalweg_eigen)
  target_link_libraries(thalweg_${name} PRIVATE fmt::fmt hwy::hwy)
  list(LENGTH sources count)
  if(count GREATER 5)
    target_precompile_headers(thalweg_${name} PRIVATE ${thalweg_common_headers})
  endif()
endfunction()
