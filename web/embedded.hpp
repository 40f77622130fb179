#pragma once
#include <string_view>

// The files that embed.cmake builds into the library.
namespace thalweg::web {

/// The whole page, with `@opening@` where its first data goes.
extern const std::string_view page_template;
extern const std::string_view presets_text;

}  // namespace thalweg::web
