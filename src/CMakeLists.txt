thalweg_library(core base kernels descent formula diagnosis minimize)
target_link_libraries(thalweg_core
  PUBLIC Eigen3::Eigen
  PRIVATE TBB::tbb Threads::Threads $<BUILD_INTERFACE:taocpp::pegtl> $<BUILD_INTERFACE:FastFloat::fast_float>)

if(NOT THALWEG_JOBS)
  return()
endif()

thalweg_library(jobs io least_squares network plot models pde)
target_link_libraries(thalweg_jobs
  PUBLIC thalweg::core
  PRIVATE $<BUILD_INTERFACE:FastFloat::fast_float> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
          $<BUILD_INTERFACE:taocpp::pegtl> PkgConfig::utf8proc PkgConfig::tomlplusplus)

# Only echo/files uses the jobs and the sound libraries. A program that streams pulls in neither.
thalweg_library(echo echo)
target_link_libraries(thalweg_echo
  PUBLIC thalweg::core
  PRIVATE thalweg::jobs PkgConfig::samplerate PkgConfig::sndfile)
# Lets the compiler turn loops with a choice in them into vector code. It changes no result.
target_compile_options(thalweg_echo PRIVATE -fno-trapping-math)

add_library(thalweg_all INTERFACE)
add_library(thalweg::thalweg ALIAS thalweg_all)
set_target_properties(thalweg_all PROPERTIES EXPORT_NAME thalweg)
target_link_libraries(thalweg_all INTERFACE thalweg::jobs thalweg::echo)

# Optional: -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON leaves it out.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_FOUND)
  thalweg_library(distributed distributed)
  target_link_libraries(thalweg_distributed PUBLIC thalweg::core PRIVATE MPI::MPI_CXX)
endif()
