# One libFuzzer program for each parser. scripts/fuzz builds and runs them.
add_library(fuzz_entry OBJECT fuzz.cpp)
thalweg_settings(fuzz_entry)
target_link_libraries(fuzz_entry PUBLIC thalweg::core)

foreach(parser formula table libsvm matrix_market model pde explorer)
  add_executable(${parser}_fuzzer ${parser}.cpp)
  thalweg_settings(${parser}_fuzzer)
  target_link_libraries(${parser}_fuzzer PRIVATE fuzz_entry thalweg::jobs)
  target_link_options(${parser}_fuzzer PRIVATE -fsanitize=fuzzer)
endforeach()

add_library(json_mutator OBJECT json_mutator.cpp)
thalweg_settings(json_mutator)
target_link_libraries(json_mutator PUBLIC thalweg::core nlohmann_json::nlohmann_json)
target_link_libraries(model_fuzzer PRIVATE json_mutator)
target_link_libraries(explorer_fuzzer PRIVATE json_mutator thalweg_explorer)
