#pragma once

#include "yaml/reader.h"

// The configuration file as a tree. Read it through config::Node.
namespace podstall::config {

using yaml::Place;
using yaml::Value;

// The one document in `text`, which is UTF-8; a null value if there is none. Throws Error.
[[nodiscard]] Value::Pointer ReadDocument(std::string_view text, const std::string& file_name);

// Throws Error: "FILE:LINE:COLUMN: problem".
[[noreturn]] void FailAt(const std::string& file_name, Place place, std::string_view problem);

// The user's text, in quotes and fit for one line of an error.
[[nodiscard]] std::string Quoted(std::string_view text);

}  // namespace podstall::config
