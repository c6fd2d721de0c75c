#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// What may be shown of a variable, a command line or a URL from a Pod's spec. A secret cannot be told by its
// look, so only what has a harmless shape stays, and kMask stands for the rest.
namespace podstall {

struct HiddenPart {
  std::string text;
  bool named = false;  // Its name or its place says that it is a secret, as after --password.
};

struct Harmless {
  std::string text;
  std::vector<HiddenPart> hidden;
};

// Keeps a number, a quantity, a host and port, an image, a path or a short plain word, and most of a URL.
// Under a name that looks secret it keeps nothing.
[[nodiscard]] Harmless HarmlessValue(std::string_view name, std::string_view value);

// Keeps programs, flags, and those of their values that HarmlessValue would. `words` are a container's
// command or its args, and may hold a shell script.
[[nodiscard]] Harmless HarmlessCommand(std::span<const std::string> words);

// For the path of an HTTP request, with its query.
[[nodiscard]] Harmless HarmlessPath(std::string_view path);

// Whether an HTTP header of this name is known to hold no secret.
[[nodiscard]] bool IsPublicHeader(std::string_view name);

// Whether a run of letters and digits reads as a word, a name in camel case, a number or a term such as x509.
[[nodiscard]] bool IsWord(std::string_view run);

// The runs of letters and digits in `text`. An escape such as \n parts two runs, as its character would.
[[nodiscard]] std::vector<std::string_view> RunsOf(std::string_view text);

}  // namespace podstall
