#include "report/table.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "base/text.h"

namespace podstall::report {
namespace {

constexpr size_t kTablePieceBytes = size_t{64} << 10;
constexpr size_t kColumnGap = 3;
constexpr uint8_t kRemarkIndent = 2;
// Below this, folded text is harder to read than the terminal's own wrapping.
constexpr size_t kNarrowest = 30;

size_t Width(std::string_view text) {
  const auto starts_character = [](char byte) { return (static_cast<unsigned char>(byte) & 0xC0) != 0x80; };
  return static_cast<size_t>(std::ranges::count_if(text, starts_character));
}

std::string_view Environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

Terminal Terminal::Detect() {
  if (isatty(STDOUT_FILENO) == 0) return {};
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0) size = {};
  return {.colour = Environment("NO_COLOR").empty() && Environment("TERM") != "dumb", .columns = size.ws_col};
}

std::string Terminal::Paint(std::string_view text, Style style) const {
  constexpr std::array<std::string_view, 6> kCodes{"", "1", "2", "1;31", "33", "32"};
  if (!colour || style == Style::kPlain || text.empty()) return Printable(text);
  return fmt::format("\x1B[{}m{}\x1B[0m", kCodes.at(static_cast<size_t>(style)), Printable(text));
}

Table::Table(const std::vector<std::string>& header) {
  if (header.empty()) return;
  Add(header);
  for (auto& span : spans_) span.style = Style::kBold;
}

void Table::Add(const std::vector<std::string>& row) {
  std::vector<Cell> cells;
  cells.reserve(row.size());
  for (const auto& text : row) cells.push_back({text});
  AddStyled(std::move(cells));
}

void Table::AddStyled(std::vector<Cell> row) {
  for (auto& cell : row) cell.text = Printable(cell.text);
  while (!row.empty() && row.back().text.empty()) row.pop_back();
  widths_.resize(std::max(widths_.size(), row.size()));
  for (size_t i = 0; i < row.size(); ++i) widths_[i] = std::max(widths_[i], Width(row[i].text));
  AddRow(row, std::nullopt);
}

void Table::AddRemark(const Cell& remark) { AddRow({&remark, 1}, kRemarkIndent); }

void Table::AddLine(const Cell& line) { AddRow({&line, 1}, 0); }

void Table::AddRow(std::span<const Cell> cells, std::optional<uint8_t> remark_indent) {
  for (const auto& [text, style] : cells) {
    text_.insert(text_.end(), text.begin(), text.end());
    spans_.push_back({static_cast<uint32_t>(text.size()), style});
  }
  rows_.push_back({static_cast<uint32_t>(cells.size()), remark_indent});
}

void Table::Write(const std::function<void(std::string_view)>& output, const Terminal& terminal,
                  size_t indent) const {
  auto next_text = text_.begin();
  auto next_span = spans_.begin();
  const auto take = [&] {
    const auto [size, style] = *next_span++;
    Cell cell{std::string(size, ' '), style};
    std::copy(next_text, next_text + size, cell.text.data());
    next_text += size;
    return cell;
  };
  std::string out;
  for (const auto& [cells, remark_indent] : rows_) {
    if (out.size() >= kTablePieceBytes) output(std::exchange(out, {}));
    if (remark_indent) {
      const auto [text, style] = take();
      out += text.empty() && *remark_indent == 0 ? "\n"
                                                 : Paragraph(text, terminal, indent + *remark_indent, style);
      continue;
    }
    for (size_t i = 0, padding = indent; i < cells; ++i) {
      const auto [text, style] = take();
      out.append(padding, ' ').append(terminal.Paint(text, style));
      padding = widths_[i] - Width(text) + kColumnGap;
    }
    out += '\n';
  }
  output(out);
}

std::string Table::Render(const Terminal& terminal, size_t indent) const {
  std::string out;
  Write([&](std::string_view piece) { out += piece; }, terminal, indent);
  return out;
}

std::string Paragraph(std::string_view text, const Terminal& terminal, size_t indent, Style style) {
  return Fold(text, terminal, std::string(indent, ' '), style);
}

std::string Fold(std::string_view text, const Terminal& terminal, std::string_view margin, Style style) {
  const auto indent = margin.size();
  const auto printable = Printable(text);
  const auto room = terminal.columns >= indent + kNarrowest ? terminal.columns - indent : std::string::npos;
  std::string out;
  for (std::string_view rest = printable; !rest.empty();) {
    auto end = rest.size();
    if (end > room) {
      end = rest.rfind(' ', room);
      if (end == std::string_view::npos) end = std::min(rest.find(' '), rest.size());
    }
    out.append(margin).append(terminal.Paint(rest.substr(0, end), style)).append("\n");
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  return out;
}

}  // namespace podstall::report
