# Writes OUTPUT, a C++ file that holds the presets and the page. The page is one self-contained text: its
# styles are inline, and its modules are data: addresses in an import map.
cmake_minimum_required(VERSION 3.25)
set(folder ${CMAKE_CURRENT_LIST_DIR}/page)

set(styles "")
file(GLOB sheets ${folder}/*.css)
foreach(sheet IN LISTS sheets)
  file(READ ${sheet} text)
  string(APPEND styles "${text}")
endforeach()

set(modules "")
set(separator "")
file(GLOB scripts RELATIVE ${folder} ${folder}/*.js)
foreach(script IN LISTS scripts)
  file(READ ${folder}/${script} text)
  # A module with a data: address can import only by names in the map.
  string(REPLACE "from \"./" "from \"thalweg/" text "${text}")
  # What has a meaning in an address, in a JSON string or in a script element:
  string(REPLACE "%" "%25" text "${text}")
  string(REPLACE "#" "%23" text "${text}")
  string(REPLACE "?" "%3F" text "${text}")
  string(REPLACE "\n" "%0A" text "${text}")
  string(REPLACE "\"" "%22" text "${text}")
  string(REPLACE "\\" "%5C" text "${text}")
  string(REPLACE "<" "%3C" text "${text}")
  string(APPEND modules "${separator}\n\"thalweg/${script}\": \"data:text/javascript;charset=utf-8,${text}\"")
  set(separator ",")
endforeach()

file(READ ${folder}/index.html page)
string(REPLACE "@styles@" "${styles}" page "${page}")
string(REPLACE "@modules@" "${modules}" page "${page}")
file(READ ${CMAKE_CURRENT_LIST_DIR}/presets.json presets)
file(WRITE ${OUTPUT} "#include \"embedded.hpp\"

constinit const std::string_view thalweg::web::page_template = R\"page(${page})page\";
constinit const std::string_view thalweg::web::presets_text = R\"presets(${presets})presets\";
")
