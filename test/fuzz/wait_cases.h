#pragma once

#include <absl/strings/str_split.h>

#include <fstream>
#include <string>
#include <vector>

#include "dependencies/waits.h"

// Reads test/data/waits.txt, whose first lines describe the format.
namespace podstall::fuzz {

struct WaitCase {
  std::string text, expected;
};

inline std::vector<WaitCase> WaitCases() {
  std::ifstream file("test/data/waits.txt");
  std::vector<WaitCase> cases;
  std::string text;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("=>")) {
      cases.push_back({text, line.substr(2)});
      text.clear();
    } else if (!text.empty() || !(line.empty() || line.starts_with('#'))) {
      text += line + "\n";
    }
  }
  return cases;
}

inline dependencies::Invocation ReadInvocation(std::string_view text) {
  dependencies::Invocation invocation{.image = "shop/app:1", .ns = "shop"};
  std::string script;
  const std::vector<std::string> lines = absl::StrSplit(std::string(text), '\n', absl::SkipEmpty());
  for (const std::string& line : lines) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(line, absl::MaxSplits(' ', 1));
    const auto& [key, rest] = parts;
    if (key == "@env" || key == "@shared") {
      const std::pair<std::string, std::string> variable = absl::StrSplit(rest, absl::MaxSplits('=', 1));
      invocation.env.push_back({variable.first, variable.second, key == "@shared"});
    } else if (key == "@secret") {
      invocation.env.push_back({.name = rest});
    } else if (key == "@hidden") {
      invocation.hidden_env = true;
    } else if (key == "@image") {
      invocation.image = rest;
    } else if (key == "@file") {
      invocation.files.push_back({.path = rest});
    } else if (key == "@command" || key == "@args") {
      const std::vector<std::string> words = absl::StrSplit(rest, ' ');
      (key == "@command" ? invocation.command : invocation.args) = words;
    } else {
      script.append(line).push_back('\n');
    }
  }
  if (!invocation.files.empty()) {
    invocation.files[0].text = script;
  } else if (!script.empty()) {
    invocation.command = {"sh", "-c", script};
  }
  return invocation;
}

}  // namespace podstall::fuzz
