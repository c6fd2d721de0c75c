#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace podstall::report {

enum class Style : uint8_t { kPlain, kBold, kFaint, kRed, kYellow, kGreen };

// What standard output can show.
struct Terminal {
  bool colour = false;
  size_t columns = 0;  // 0 for a file or a pipe, where lines are never folded.

  // Colour is for a terminal, unless NO_COLOR is set or TERM is "dumb".
  [[nodiscard]] static Terminal Detect();

  // `text` made printable, in `style` if there is colour.
  [[nodiscard]] std::string Paint(std::string_view text, Style style) const;
};

struct Cell {
  std::string text;
  Style style = Style::kPlain;
};

// Columns aligned as kubectl aligns them. Cells are made printable, so they may come from anywhere.
class Table {
 public:
  // Without a header, there is no header line.
  explicit Table(const std::vector<std::string>& header = {});

  void Add(const std::vector<std::string>& row);
  void AddStyled(std::vector<Cell> row);
  // A line below the last row that takes no part in the alignment.
  void AddRemark(const Cell& remark);
  // The same, but not indented. Without text it is an empty line.
  void AddLine(const Cell& line);

  [[nodiscard]] std::string Render(const Terminal& terminal = {}, size_t indent = 0) const;
  // The same, in pieces.
  void Write(const std::function<void(std::string_view)>& output, const Terminal& terminal,
             size_t indent = 0) const;

 private:
  // A table may have a million cells, so their text is kept in one piece.
  struct Span {
    uint32_t size;
    Style style;
  };
  struct Row {
    uint32_t cells;
    std::optional<uint8_t> remark_indent;  // Set for a remark or a line.
  };

  void AddRow(std::span<const Cell> cells, std::optional<uint8_t> remark_indent);

  std::deque<char> text_;
  std::deque<Span> spans_;
  std::deque<Row> rows_;
  std::vector<size_t> widths_;
};

// `text` made printable and indented, folded at spaces to the terminal's width, with a final newline.
[[nodiscard]] std::string Paragraph(std::string_view text, const Terminal& terminal, size_t indent = 0,
                                    Style style = Style::kPlain);

// The same, with `margin` before each line.
[[nodiscard]] std::string Fold(std::string_view text, const Terminal& terminal, std::string_view margin,
                               Style style);

}  // namespace podstall::report
