#pragma once
#include <string>

#include <thalweg/models/table_fit.hpp>

#include "command.hpp"
#include "json.hpp"

// The options and the report of every command that reads a table.
namespace thalweg::cli {

/// How the file is written: `--format`, `--separator`, `--header`, `--decimal`, `--encoding` and the like.
OptionGroup table_options();
TableOptions table_options_from(const Arguments& arguments);

/// `--target`, `--features`, `--drop`, `--categorical`, `--weights`.
OptionGroup column_options();
/// Those, the table options, `--validation` and `--seed`.
DesignOptions design_options_from(const Arguments& arguments);

/// `--model` with the given help, `--no-intercept`, `--l2`, `--l1`.
OptionGroup model_options(std::string models_help);
/// All of the above, the method and stopping options, `--start`, `--batch` and `--epochs`.
TableFitOptions table_fit_options_from(const Arguments& arguments);

/// Sets `rows_used`, `rows_dropped`, `rows_held_out`, `columns_left_out` and `notes`.
void add_table_use(Json& report, const TableUse& use);
/// The same in lines for people.
std::string text_of(const TableUse& use);

}  // namespace thalweg::cli
