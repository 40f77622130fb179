cmake_minimum_required(VERSION 3.25)
project(thalweg VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Gradient descent that needs no tuning and never claims false success")

option(THALWEG_CLI "Build the thalweg command" ${PROJECT_IS_TOP_LEVEL})
option(THALWEG_TESTS "Build the tests" OFF)
option(THALWEG_BENCHMARKS "Build the benchmarks, which need the peers" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

add_subdirectory(src)
if(THALWEG_CLI)
  add_subdirectory(web)
  add_subdirectory(cli)
endif()
if(THALWEG_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(THALWEG_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
