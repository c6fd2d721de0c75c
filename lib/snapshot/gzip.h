#pragma once

#include <string>
#include <string_view>

namespace podstall::snapshot {

[[nodiscard]] inline bool IsGzip(std::string_view bytes) { return bytes.starts_with("\x1F\x8B"); }

// What `bytes` unpack to. Throws Error if they are damaged, cut off, or give more than `max_bytes`.
[[nodiscard]] std::string Gunzip(std::string_view bytes, size_t max_bytes);

}  // namespace podstall::snapshot
