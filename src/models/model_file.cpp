#include "models/model_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>

#include <thalweg/io/input_file.hpp>
#include <thalweg/io/unicode.hpp>

namespace thalweg {
namespace {

using nlohmann::json;

constexpr std::string_view format_name = "thalweg-model";
constexpr int format_version = 1;
constexpr std::size_t most_bytes = 2'000'000'000;  // The largest network takes 1.3e9.
constexpr int most_nesting = 32;
constexpr std::array<std::string_view, 3> column_kinds = {"number", "date", "text"};

constexpr std::array<std::string_view, 3> date_orders = {"day_first", "month_first", "year_first"};

struct Kind {
  std::string_view name;
  std::unique_ptr<Model> (*load)(Coding, const json&);
};

constexpr std::array kinds = {
    Kind{"glm", load_linear_model},
    Kind{"curve", load_curve_model},
    Kind{"network", load_network_model},
    Kind{"pde", load_pde_model},
};

/// The library's destructor allocates a copy of each list, which ends the program if memory has run out.
/// This one empties the lists first.
struct Document {
  ~Document() { clear(root); }

  static void clear(json& value) {
    if (!value.is_structured()) return;
    for (json& part : value) clear(part);
    value.clear();
  }

  json root;
};

void refuse_deep_nesting(std::string_view text) {
  int depth = 0;
  bool quoted = false;
  for (std::size_t at = 0; at < text.size() && depth >= 0; at += text[at] == '\\' ? 2 : 1) {
    quoted ^= text[at] == '"';
    if (!quoted) depth += (text[at] == '[' || text[at] == '{') - (text[at] == ']' || text[at] == '}');
    if (depth > most_nesting)
      throw Error(fmt::format("It is nested more than {} levels deep.", most_nesting));
  }
}

// Leaves `root` null if the text is no JSON object.
void parse_into(json& root, std::string text) {
  const std::size_t start = text.find_first_not_of(" \t\r\n\xef\xbb\xbf");
  if (start == std::string::npos || text[start] != '{') return;
  refuse_deep_nesting(text);
  std::istringstream stream(std::move(text));
  if (char next = 0; stream >> root >> next && next != '\0')
    throw Error("The file is damaged: more text follows the model.");
}

bool is_whole(const json& value) {
  const double number = value.is_number() ? value.get<double>() : -1;
  return number >= 0 && number <= INT32_MAX && number == std::floor(number);
}

json json_of(const Spelling& spelling) {
  json all;
  all["missing"] = spelling.missing;
  if (spelling.decimal_mark) all["decimal_mark"] = std::string(1, *spelling.decimal_mark);
  if (spelling.date_order) all["date_order"] = date_orders[static_cast<std::size_t>(*spelling.date_order)];
  return all;
}

Spelling spelling_of(const json& all) {
  Spelling spelling{.missing = all.at("missing").get<std::vector<std::string>>()};
  if (all.contains("decimal_mark")) {
    const auto mark = all["decimal_mark"].get<std::string>();
    if (mark != "." && mark != ",") throw Error("Its decimal mark is neither a point nor a comma.");
    spelling.decimal_mark = mark[0];
  }
  if (all.contains("date_order")) {
    const auto* order = std::ranges::find(date_orders, all["date_order"].get<std::string>());
    if (order == date_orders.end()) throw Error("Its order of dates is unknown.");
    spelling.date_order = static_cast<DateOrder>(order - date_orders.begin());
  }
  return spelling;
}

json json_of(const Coding& coding) {
  json features = json::array();
  for (const Feature& feature : coding.features) {
    json& entry = features.emplace_back();
    entry["name"] = feature.name;
    entry["kind"] = column_kinds[static_cast<std::size_t>(feature.kind)];
    if (feature.kind == ColumnKind::text) entry["levels"] = feature.levels;
    if (!feature.has_baseline) entry["baseline"] = false;
    if (feature.largest_share) entry["largest_share"] = *feature.largest_share;
  }
  json all;
  all["features"] = std::move(features);
  all["sparse_indices"] = coding.sparse_indices;
  all["target"] = coding.target;
  all["classes"] = coding.classes;
  all["spelling"] = json_of(coding.spelling);
  return all;
}

Feature feature_of(const json& entry) {
  Feature feature{.name = entry.at("name").get<std::string>()};
  const auto kind = std::ranges::find(column_kinds, entry.at("kind").get<std::string>());
  if (kind == column_kinds.end())
    throw Error(fmt::format("The feature {} is of an unknown kind.", cited(feature.name)));
  feature.kind = static_cast<ColumnKind>(kind - column_kinds.begin());
  if (entry.contains("largest_share")) feature.largest_share = entry["largest_share"].get<double>();
  if (feature.kind != ColumnKind::text) return feature;
  entry.at("levels").get_to(feature.levels);
  feature.has_baseline = entry.value("baseline", true);
  if (feature.levels.empty()) throw Error(fmt::format("The feature {} has no levels.", cited(feature.name)));
  return feature;
}

Coding coding_of(const json& all) {
  Coding coding;
  for (const json& entry : all.at("features")) coding.features.push_back(feature_of(entry));
  for (const std::size_t index : whole_numbers(all.at("sparse_indices"), "Its LIBSVM indices"))
    coding.sparse_indices.push_back(static_cast<std::int32_t>(index));
  all.at("target").get_to(coding.target);
  all.at("classes").get_to(coding.classes);
  if (all.contains("spelling")) coding.spelling = spelling_of(all["spelling"]);
  const bool rising =
      std::ranges::adjacent_find(coding.sparse_indices, std::greater_equal()) == coding.sparse_indices.end();
  if (!rising || coding.classes.size() == 1 || (!coding.features.empty() && !coding.sparse_indices.empty())) {
    throw Error("Its columns and classes do not fit together.");
  }
  return coding;
}

std::unique_ptr<Model> model_of(const json& file) {
  if (!is_whole(file.at("version"))) throw Error("Its version is unknown.");
  if (const int version = file.at("version").get<int>(); version > format_version) {
    throw Error(fmt::format(
        "It has version {} of the format, and this release reads up to version {}. Use a newer Thalweg.",
        version, format_version));
  }
  const auto name = file.at("kind").get<std::string>();
  const auto kind = std::ranges::find(kinds, name, &Kind::name);
  if (kind == kinds.end())
    throw Error(fmt::format("This release knows no model of the kind {}.", cited(name)));
  return kind->load(coding_of(file.at("coding")), file.at("model"));
}

// Without the library's own code, "[json.exception.parse_error.101] ".
std::string reason_of(const json::exception& error) {
  const std::string_view text = error.what();
  return escaped(text.substr(text.find(' ') + 1, 200));
}

}  // namespace

std::vector<std::size_t> whole_numbers(const json& list, std::string_view what) {
  if (!std::all_of(list.begin(), list.end(), is_whole))
    throw Error(fmt::format("{} must be whole numbers from 0 to {}.", what, INT32_MAX));
  return list.get<std::vector<std::size_t>>();
}

std::string model_file_text(std::string_view kind, const Coding& coding, json contents) {
  Document document;
  json& file = document.root;
  file["model"] = std::move(contents);
  file["format"] = format_name;
  file["version"] = format_version;
  file["kind"] = kind;
  file["coding"] = json_of(coding);
  return file.dump(1, ' ', false, json::error_handler_t::replace) + '\n';
}

std::unique_ptr<Model> load_model(const std::string& path) {
  std::string text = read_file(path, most_bytes);
  const auto refusal = [&](const std::string& reason) {
    return Error("Cannot use this as a model. " + reason, {.file = path == "-" ? "standard input" : path});
  };
  try {
    Document document;
    parse_into(document.root, std::move(text));
    const json& file = document.root;
    if (!file.contains("format") || file["format"] != json(format_name))
      throw Error("It was not written by --save.");
    return model_of(file);
  } catch (const json::exception& error) {
    throw refusal(fmt::format("The file is damaged: {}.", reason_of(error)));
  } catch (const Error& error) {
    throw refusal(error.cause());
  }
}

}  // namespace thalweg
