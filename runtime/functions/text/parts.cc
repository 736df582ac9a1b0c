#include <algorithm>

#include "runtime/base/message_text.h"
#include "runtime/functions/signature.h"
#include "runtime/functions/text/library.h"
#include "runtime/functions/utf8.h"

namespace millrace {
namespace {

std::string_view SubstringFrom(std::string_view text, int64_t position) {
  if (position >= 0) return text.substr(utf8::Prefix(text, std::max<int64_t>(position - 1, 0)).size());
  const auto count = static_cast<size_t>(Magnitude(position));
  return count > utf8::Length(text) ? text.substr(0, 0) : utf8::Suffix(text, count);
}

struct TrimmedEnds {
  bool leading;
  bool trailing;
};

std::string_view TrimCharacters(std::string_view text, std::string_view characters, TrimmedEnds ends) {
  const auto listed = [&](std::string_view character) {
    return !character.empty() && characters.find(character) != std::string_view::npos;
  };
  while (ends.leading && listed(utf8::Prefix(text, 1))) text.remove_prefix(utf8::Prefix(text, 1).size());
  while (ends.trailing && listed(utf8::Suffix(text, 1))) text.remove_suffix(utf8::Suffix(text, 1).size());
  return text;
}

Kernel MakeTrimKernel(ArgumentList arguments) {
  const std::string_view side = arguments[0].ConstantText().value_or("");
  if (side != "BOTH" && side != "LEADING" && side != "TRAILING") {
    throw Invalid("TRIM takes BOTH, LEADING or TRAILING, not {}", Quoted(side));
  }
  return [ends = TrimmedEnds{side != "TRAILING", side != "LEADING"}](KernelCall& call) {
    return MapRows(call, [=](std::string_view /*side*/, std::string_view characters, std::string_view text) {
      return TrimCharacters(text, characters, ends);
    });
  };
}

Kernel TrimEndsKernel(TrimmedEnds ends) {
  return [ends](KernelCall& call) {
    return MapRows(call, [&](std::string_view text) {
      return TrimCharacters(text, ArgumentOr<std::string_view>(call, 1, " "), ends);
    });
  };
}

// Parts are mostly short, so one pass over the text beats a search for each.
std::optional<std::string_view> SplitIndexAtByte(std::string_view text, char separator, int64_t index) {
  size_t begin = 0;
  size_t end = text.size();
  ScanBytes(
      text, [=](const ByteRun& run) { return run.Equal(separator); },
      [&](size_t offset, uint32_t found) {
        for (; found != 0 && index > 0; found &= found - 1, --index)
          begin = offset + std::countr_zero(found) + 1;
        if (found != 0) end = offset + std::countr_zero(found);
        return found == 0;
      });
  return index == 0 ? std::optional(text.substr(begin, end - begin)) : std::nullopt;
}

std::optional<std::string_view> SplitIndex(std::string_view text, std::string_view separator, int64_t index) {
  if (text.empty() || index < 0) return std::nullopt;
  if (separator.size() == 1) return SplitIndexAtByte(text, separator.front(), index);
  const auto find = [&] {
    return separator.empty() ? text.find_first_of(" \t\n\v\f\r") : text.find(separator);
  };
  for (; index > 0; --index) {
    const size_t at = find();
    if (at == std::string_view::npos) return std::nullopt;
    text.remove_prefix(at + std::max<size_t>(separator.size(), 1));
  }
  return text.substr(0, find());
}

void AppendSplitParts(std::string_view text, std::string_view separator, Column& parts) {
  for (bool more = !text.empty(); more;) {
    const std::string_view part =
        separator.empty() ? utf8::Prefix(text, 1) : text.substr(0, text.find(separator));
    parts.AppendString(part);
    more = part.size() < text.size();
    if (more) text.remove_prefix(part.size() + separator.size());
  }
}

ColumnPtr SplitKernel(KernelCall& call) {
  const ValueReader<std::string_view> texts(call, 0);
  const ValueReader<std::string_view> separators(call, 1);
  return AppendRows(call, [&](size_t row, Column& arrays) {
    const size_t offset = arrays.child(0).size();
    AppendSplitParts(texts[row], separators[row], arrays.mutable_child(0));
    arrays.AppendList(offset);
  });
}

void AddTrimFunctions(FunctionRegistry& registry) {
  registry.Add({.doc = {"TRIM([BOTH | LEADING | TRAILING] [characters STRING FROM] text STRING) -> STRING",
                        "Removes spaces, or any of the given characters, from the ends.",
                        "TRIM(LEADING '0' FROM '0070')", "70"},
                .types = TypeRuleOf("(side STRING, characters STRING, text STRING) -> STRING"),
                .make_kernel = MakeTrimKernel});
  registry.Add({.doc = {"LTRIM(text STRING[, characters STRING]) -> STRING", "Trims the start.",
                        "LTRIM('+-7-', '-+')", "7-"},
                .kernel = TrimEndsKernel({.leading = true, .trailing = false})});
  registry.Add({.doc = {"RTRIM(text STRING[, characters STRING]) -> STRING", "Trims the end.",
                        "RTRIM('0.500', '0')", "0.5"},
                .kernel = TrimEndsKernel({.leading = false, .trailing = true})});
  registry.Add({.doc = {"BTRIM(text STRING[, characters STRING]) -> STRING", "Trims both ends.",
                        "BTRIM('[a]', '[]')", "a"},
                .kernel = TrimEndsKernel({.leading = true, .trailing = true})});
}

void AddSplitFunctions(FunctionRegistry& registry) {
  using Text = std::string_view;
  constexpr Text kSplit = "SPLIT(text STRING, separator STRING) -> ARRAY<STRING>";
  registry.Add({.doc = {kSplit, "The parts between separators, or with an empty separator the characters.",
                        "SPLIT('a,b,c', ',')", "[a, b, c]"},
                .types = TypeRuleOf(kSplit, Type::Array(Type::String())),
                .kernel = SplitKernel});
  registry.Add({"SPLIT_INDEX(text STRING, separator STRING, index INT) -> STRING",
                "One of the parts between separators, counted from 0; NULL if there is no such part.",
                "SPLIT_INDEX('a//b', '/', 2)", "b"},
               [](Text text, Text separator, int64_t index) { return SplitIndex(text, separator, index); });
  registry.Add({"SPLIT_INDEX(text STRING, code INT, index INT) -> STRING",
                "The same, with the separator's code from 1 to 255.", "SPLIT_INDEX('a,b', 44, 1)", "b"},
               [](KernelCall& call, Text text, int64_t code, int64_t index) -> std::optional<Text> {
                 if (code < 1 || code > 255) return std::nullopt;
                 utf8::Append(code, call.Scratch());
                 return SplitIndex(text, call.buffer, index);
               });
}

}  // namespace

void AddPartFunctions(FunctionRegistry& registry) {
  using Text = std::string_view;
  registry.Add({"CHAR_LENGTH(text STRING) -> INT", "The number of characters.", "CHAR_LENGTH('né')", "2"},
               [](Text text) { return static_cast<int64_t>(utf8::Length(text)); });
  registry.AddAlias("CHARACTER_LENGTH", "CHAR_LENGTH");

  registry.Add({"SUBSTRING(text STRING, position INT) -> STRING",
                "The text from a position, counted from 1, or from the end if negative.",
                "SUBSTRING('lumière', -3)", "ère"},
               [](Text text, int64_t position) { return SubstringFrom(text, position); });
  registry.Add({"SUBSTRING(text STRING, position INT, length INT) -> STRING",
                "At most so many characters from a position; NULL for a negative length.",
                "SUBSTRING('lumière' FROM 4 FOR 2)", "iè"},
               [](Text text, int64_t position, int64_t length) -> std::optional<Text> {
                 if (length < 0) return std::nullopt;
                 return utf8::Prefix(SubstringFrom(text, position), length);
               });
  registry.AddAlias("SUBSTR", "SUBSTRING");
  registry.Add(
      {"LEFT(text STRING, count INT) -> STRING", "The first characters.", "LEFT('lumière', 5)", "lumiè"},
      [](Text text, int64_t count) { return utf8::Prefix(text, std::max<int64_t>(count, 0)); });
  registry.Add(
      {"RIGHT(text STRING, count INT) -> STRING", "The last characters.", "RIGHT('lumière', 3)", "ère"},
      [](Text text, int64_t count) { return utf8::Suffix(text, std::max<int64_t>(count, 0)); });
  AddTrimFunctions(registry);
  AddSplitFunctions(registry);
}

}  // namespace millrace
