#pragma once

#include <functional>
#include <iosfwd>
#include <string>
#include <vector>

#include "report/json.h"

// The Model Context Protocol, for a server that has only tools that read. It keeps no state, so it serves
// the revisions with a handshake and those without alike.
namespace podstall::mcp {

using report::Json;

struct Parameter {
  enum class Type : uint8_t { kText, kFlag, kCount };
  std::string name;
  Type type = Type::kText;
  std::string description;
  bool required = false;
};

struct Answer {
  std::string text;
  bool is_error = false;
};

struct Tool {
  std::string name, description;
  std::vector<Parameter> parameters;
  // Gets an object that agrees with the parameters. What it throws becomes a Failure.
  std::function<Answer(const Json& arguments)> call;
};

struct Server {
  std::string version, instructions;
  std::vector<Tool> tools;

  // Answers each line of `input` in turn, until that ends.
  void Serve(std::istream& input, const std::function<void(std::string_view line)>& write) const;
};

}  // namespace podstall::mcp
