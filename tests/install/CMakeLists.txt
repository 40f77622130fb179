# A user's project. scripts/check-install copies it out of the checkout, and builds it in each way.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)

if(THALWEG_SOURCE)
  add_subdirectory(${THALWEG_SOURCE} thalweg)
else()
  find_package(thalweg 0.1 REQUIRED ${COMPONENTS})
endif()

foreach(library IN LISTS LIBRARIES)
  add_executable(with_${library} with_${library}.cpp)
  target_link_libraries(with_${library} PRIVATE thalweg::${library})
endforeach()
