#include "mcp/server.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <istream>

#include "base/error.h"
#include "base/text.h"
#include "mcp/answers.h"

namespace podstall::mcp {
namespace {

constexpr size_t kMaxLine = 64 << 10;
constexpr int kMaxDepth = 64;
constexpr size_t kMaxArgument = 1024;

// Newest first. All but the first begin with `initialize`; in that one, each request names it.
constexpr std::array<std::string_view, 5> kRevisions{"2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26",
                                                     "2024-11-05"};

enum class Code : int16_t {
  kParseError = -32700,
  kInvalidRequest = -32600,
  kMethodNotFound = -32601,
  kInvalidParams = -32602,
  kUnsupportedRevision = -32022,
};

// A request that gets a JSON-RPC error.
struct Rejection {
  Code code;
  std::string message;
  Json data = nullptr;

  [[nodiscard]] Json For(const Json& id) const {
    Json error{{"code", code}, {"message", Printable(message, kMaxArgument)}};
    if (!data.is_null()) error["data"] = data;
    return {{"jsonrpc", "2.0"}, {"id", id}, {"error", error}};
  }
};

// Null if there is none.
Json Field(const Json& object, const std::string& key) {
  return object.contains(key) ? object.at(key) : Json();
}

std::string TextField(const Json& object, const std::string& key) {
  const auto value = Field(object, key);
  return value.is_string() ? value.get<std::string>() : "";
}

Json SchemaOf(const Parameter& parameter) {
  if (parameter.type == Parameter::Type::kFlag) return {{"type", "boolean"}};
  if (parameter.type == Parameter::Type::kCount) return {{"type", "integer"}, {"minimum", 0}};
  return {{"type", "string"}, {"maxLength", kMaxArgument}};
}

bool Accepts(const Parameter& parameter, const Json& value) {
  if (parameter.type == Parameter::Type::kFlag) return value.is_boolean();
  if (parameter.type == Parameter::Type::kCount) return value.is_number_unsigned();
  return value.is_string() && value.get<std::string>().size() <= kMaxArgument;
}

Json Listing(const Tool& tool) {
  Json schema{{"type", "object"}, {"additionalProperties", false}};
  for (const auto& parameter : tool.parameters) {
    schema["properties"][parameter.name] = SchemaOf(parameter);
    schema["properties"][parameter.name]["description"] = parameter.description;
    if (parameter.required) schema["required"].push_back(parameter.name);
  }
  return {{"name", tool.name},
          {"description", tool.description},
          {"inputSchema", schema},
          {"annotations", {{"readOnlyHint", true}, {"destructiveHint", false}}}};
}

// Without those that are null or "", which models write for none.
Json CheckedArguments(const Tool& tool, const Json& given) {
  auto arguments = Json::object();
  for (const auto& [name, value] : given.items()) {
    const auto parameter = std::ranges::find(tool.parameters, name, &Parameter::name);
    if (parameter == tool.parameters.end()) {
      const auto names = report::ArrayOf(tool.parameters, [](const Parameter& each) { return each.name; });
      throw Error(fmt::format("{} takes {}, and no \"{}\"", tool.name, names.dump(), name));
    }
    if (value.is_null() || value == Json("")) continue;
    if (!Accepts(*parameter, value))
      throw Error(fmt::format("{} must fit the schema {}", name, SchemaOf(*parameter).dump()));
    arguments[name] = value;
  }
  for (const auto& parameter : tool.parameters) {
    if (parameter.required && !arguments.contains(parameter.name))
      throw Error(fmt::format("{} is required: {}", parameter.name, parameter.description));
  }
  return arguments;
}

Json CallTool(const Server& server, const Json& params) {
  const auto name = TextField(params, "name");
  const auto tool = std::ranges::find(server.tools, name, &Tool::name);
  if (tool == server.tools.end())
    throw Rejection{Code::kInvalidParams, fmt::format("there is no tool \"{}\"", name)};
  const auto given = Field(params, "arguments");
  if (!given.is_null() && !given.is_object())
    throw Rejection{Code::kInvalidParams, "the arguments must be an object"};
  Answer answer;
  try {
    answer = tool->call(CheckedArguments(*tool, given));
  } catch (const std::exception& error) {
    answer = Failure(error.what());
  }
  const Json content{{"type", "text"}, {"text", answer.text}};
  return {{"content", Json::array({content})}, {"isError", answer.is_error}};
}

Json ResultOf(const Server& server, const std::string& method, const Json& params) {
  const auto revision = TextField(Field(params, "_meta"), "io.modelcontextprotocol/protocolVersion");
  if (!revision.empty() && std::ranges::count(kRevisions, revision) == 0) {
    throw Rejection{Code::kUnsupportedRevision, "unsupported protocol version",
                    Json{{"supported", kRevisions}, {"requested", revision}}};
  }
  const Json identity{{"name", "podstall"}, {"version", server.version}};
  auto result = Json::object();
  if (method == "initialize" || method == "server/discover")
    result = {{"capabilities", {{"tools", Json::object()}}}, {"instructions", server.instructions}};

  if (method == "initialize") {
    const auto asked =
        std::find(kRevisions.begin() + 1, kRevisions.end(), TextField(params, "protocolVersion"));
    result["protocolVersion"] = asked == kRevisions.end() ? kRevisions[1] : *asked;
    result["serverInfo"] = identity;
  } else if (method == "server/discover") {
    result["supportedVersions"] = kRevisions;
  } else if (method == "tools/list") {
    result["tools"] = report::ArrayOf(server.tools, Listing);
  } else if (method == "tools/call") {
    result = CallTool(server, params);
  } else if (method != "ping") {
    throw Rejection{Code::kMethodNotFound, fmt::format("there is no method \"{}\"", method)};
  }

  if (revision != kRevisions.front()) return result;
  result["resultType"] = "complete";
  result["_meta"]["io.modelcontextprotocol/serverInfo"] = identity;
  if (method != "tools/call") result.update({{"ttlMs", 0}, {"cacheScope", "private"}});
  return result;
}

// Null for a notification or a response, which get none.
Json ReplyTo(const Server& server, const Json& message) {
  const auto id = Field(message, "id");
  const auto method = TextField(message, "method");
  if (method.empty() ? message.contains("result") || message.contains("error") : !message.contains("id"))
    return nullptr;
  const bool has_id = id.is_string() || id.is_number_integer();
  try {
    if (!has_id || method.empty() || TextField(message, "jsonrpc") != "2.0")
      throw Rejection{Code::kInvalidRequest, "a request needs jsonrpc \"2.0\", an id and a method"};
    auto result = ResultOf(server, method, Field(message, "params"));
    return {{"jsonrpc", "2.0"}, {"id", id}, {"result", std::move(result)}};
  } catch (const Rejection& rejection) {
    return rejection.For(has_id ? id : Json());
  }
}

Json ReplyToLine(const Server& server, const std::string& line) {
  if (line.size() > kMaxLine)
    return Rejection{Code::kInvalidRequest, fmt::format("a message may have {} bytes", kMaxLine)}.For({});
  if (line.find_first_not_of(" \t\r") == std::string::npos) return nullptr;
  bool too_deep = false;  // Copying a tree recurses.
  const auto keep = [&](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    too_deep = too_deep || depth > kMaxDepth;
    return !too_deep;
  };
  const auto message = Json::parse(line, keep, /*allow_exceptions=*/false);
  if (too_deep || message.is_discarded())
    return Rejection{Code::kParseError, too_deep ? "nested too deeply" : "the line is not JSON"}.For({});
  if (!message.is_array() || message.empty()) return ReplyTo(server, message);
  Json replies;  // Revision 2025-03-26 has batches.
  for (const auto& each : message) {
    if (auto reply = ReplyTo(server, each); !reply.is_null()) replies.push_back(std::move(reply));
  }
  return replies;
}

}  // namespace

void Server::Serve(std::istream& input, const std::function<void(std::string_view)>& write) const {
  while (input) {
    std::string line;
    for (char byte = 0; input.get(byte) && byte != '\n';) {
      if (line.size() <= kMaxLine) line += byte;
    }
    if (const auto reply = ReplyToLine(*this, line); !reply.is_null()) write(reply.dump() + "\n");
  }
}

}  // namespace podstall::mcp
