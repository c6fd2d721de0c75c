#include "config/ui.h"

#include "base/error.h"
#include "serve/socket.h"

namespace podstall::config {
namespace {

// `check` throws Error for text that will not do.
std::string CheckedText(const Node& node, auto check) {
  auto text = node.Text();
  try {
    std::ignore = check(text);
  } catch (const Error& error) {
    node.Fail(error.what());
  }
  return text;
}

}  // namespace

Ui ReadUi(const Node& node) {
  Ui ui;
  node.Fields({
      {"enabled", Into(ui.enabled)},
      {"listen", [&](const Node& n) { ui.listen = CheckedText(n, serve::ParseAddress); }},
      {"auth",
       [&](const Node& n) {
         ui.auth = n.Text().empty() ? "" : n.Choice("auth", {"token", "none"});
       }},
      {"tokenFile", Into(ui.token_file)},
      {"allowedHosts",
       [&](const Node& n) {
         for (const Node& item : n.Items()) ui.allowed_hosts.push_back(CheckedText(item, serve::ParseHost));
       }},
  });
  if (!ui.enabled) return ui;
  if (ui.auth == "token" && ui.token_file.empty())
    node.Fail("auth is token, but there is none; add tokenFile");
  if (ui.auth == "none" && !ui.token_file.empty())
    node.Fail("auth is none, so tokenFile would not count; remove one of them");
  if (ui.auth != "none" && ui.token_file.empty() && !serve::IsLoopback(serve::ParseAddress(ui.listen).host)) {
    node.Fail(
        "others can reach this address; add tokenFile, or auth: none if your own proxy checks who asks");
  }
  return ui;
}

}  // namespace podstall::config
