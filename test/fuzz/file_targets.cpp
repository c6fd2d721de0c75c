#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "base/error.h"
#include "base/text.h"
#include "files/text_input.h"
#include "kube/kuberc.h"
#include "targets.h"

namespace podstall::fuzz {
namespace {

std::string Gzipped(std::string text) {
  constexpr int kGzipWindow = 15 + 16;
  z_stream stream{};
  Expect(deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kGzipWindow, 8, Z_DEFAULT_STRATEGY) == Z_OK,
         "zlib starts");
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

std::optional<std::string> TryGunzip(std::string_view bytes, size_t most) {
  try {
    return std::string(files::TextInput::OfBytes(bytes, most).PeekAll());
  } catch (const Error& error) {
    Expect(Printable(error.what()) == error.what(), "an error is one printable line");
    return std::nullopt;
  }
}

}  // namespace

void CheckGzip(std::string_view input) {
  constexpr size_t kMost = 1 << 16;
  // UTF-16 may grow by half on its way to UTF-8.
  Expect(TryGunzip(input, kMost).value_or("").size() <= kMost * 3 / 2, "no more is unpacked than is allowed");
  const auto packed = Gzipped(std::string(input));
  Expect(input.starts_with("\x1F\x8B") || TryGunzip(packed, input.size()) == TryGunzip(input, input.size()),
         "packing changes nothing");
  Expect(!TryGunzip(packed.substr(0, packed.size() - 1), SIZE_MAX / 2), "a file that is cut off is refused");
  Expect(input.empty() || !TryGunzip(packed, input.size() - 1), "a file that is too large is refused");
}

Seeds GzipSeeds() {
  const std::string pod = R"({"kind":"Pod","metadata":{"name":"web"}})";
  return {Gzipped(pod), Gzipped(pod) + Gzipped(pod), Gzipped(""), Gzipped(std::string(100'000, ' '))};
}

void CheckKuberc(std::string_view input) {
  static const int kFile = memfd_create("kuberc", MFD_CLOEXEC);
  Expect(ftruncate(kFile, 0) == 0 && pwrite(kFile, input.data(), input.size(), 0) == std::ssize(input),
         "the file is written");
  std::optional<kube::ExecConfig> plugin = kube::ExecConfig{.command = "login"};
  try {
    kube::ObeyKuberc("/proc/self/fd/" + std::to_string(kFile), {.variable = [](const char*) { return ""; }},
                     plugin);
  } catch (const Error& error) {
    Expect(Printable(error.what()) == error.what(), "an error is one printable line");
  }
  Expect(plugin && plugin->command == "login", "a kuberc puts no other program in the plugin's place");
}

Seeds KubercSeeds() {
  const std::string head = "apiVersion: kubectl.config.k8s.io/v1beta1\nkind: Preference\n";
  const std::string list = "credentialPluginPolicy: Allowlist\ncredentialPluginAllowlist:\n";
  return {head + "credentialPluginPolicy: DenyAll\n", head + list + "- command: login\n- name: /bin/other\n",
          head + "aliases: [{name: a, command: get}]\n---\n" + head + list + "- {command: other}\n"};
}

}  // namespace podstall::fuzz
