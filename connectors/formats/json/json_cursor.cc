#include "connectors/formats/json/json_cursor.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include <utf8proc.h>

#include "connectors/formats/json/plain_json.h"
#include "runtime/base/error.h"
#include "runtime/base/message_text.h"

namespace millrace {
namespace {

// The letters that may follow a backslash, and the characters that they stand for.
constexpr std::string_view kJsonEscapeLetters = "\"\\bfnrt/";
constexpr std::string_view kJsonEscapedCharacters = "\"\\\b\f\n\r\t/";

bool IsJsonPunctuation(char c) {
  return c == ',' || c == ':' || c == '{' || c == '}' || c == '[' || c == ']';
}

// The first quote or backslash. If there is none before `end`, some place from `end` on.
const char* FindQuoteOrBackslash(const char* text, const char* end) {
  for (; text < end; text += ByteRun::kSize) {
    const ByteRun run(text);
    if (const uint32_t stops = run.Equal('"') | run.Equal('\\')) return text + std::countr_zero(stops);
  }
  return text;
}

bool IsJsonNumber(std::string_view text) {
  const auto skip_one_of = [&](char a, char b) {
    const bool found = text.starts_with(a) || text.starts_with(b);
    text.remove_prefix(found);
    return found;
  };
  const auto skip_digits = [&] {
    const size_t size = text.size();
    while (!text.empty() && text.front() >= '0' && text.front() <= '9') text.remove_prefix(1);
    return text.size() < size;
  };
  skip_one_of('-', '-');
  if (!skip_one_of('0', '0') && !skip_digits()) return false;
  if (skip_one_of('.', '.') && !skip_digits()) return false;
  if (skip_one_of('e', 'E')) {
    skip_one_of('+', '-');
    if (!skip_digits()) return false;
  }
  return text.empty();
}

constexpr size_t kUnitEscapeSize = 6;

// The UTF-16 unit of the "\u00e9" at the start of `text`.
std::optional<int32_t> EscapedUnit(std::string_view text) {
  if (text.size() < kUnitEscapeSize || !text.starts_with("\\u")) return std::nullopt;
  uint16_t unit = 0;
  const char* end = text.data() + kUnitEscapeSize;
  if (std::from_chars(text.data() + 2, end, unit, 16).ptr != end) return std::nullopt;
  return unit;
}

// Appends the character of the escape at the start of `text`. Returns its size, or 0 if it is malformed.
size_t AppendUnescaped(std::string_view text, std::string& out) {
  if (const size_t letter = kJsonEscapeLetters.find(text[1]); letter != std::string_view::npos) {
    out += kJsonEscapedCharacters[letter];
    return 2;
  }
  std::optional<int32_t> code = EscapedUnit(text);
  if (!code) return 0;
  size_t size = kUnitEscapeSize;
  if (*code >= 0xD800 && *code <= 0xDFFF) {
    const int32_t low = EscapedUnit(text.substr(size)).value_or(0);
    const bool paired = *code < 0xDC00 && low >= 0xDC00 && low <= 0xDFFF;
    // UTF-8 cannot hold half of a pair, for which Java writes a question mark.
    code = paired ? 0x10000 + ((*code - 0xD800) << 10) + (low - 0xDC00) : '?';
    if (paired) size += kUnitEscapeSize;
  }
  std::array<utf8proc_uint8_t, 4> bytes;
  out.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(*code, bytes.data()));
  return size;
}

void AppendWithNeededEscapes(std::string_view text, std::string& out) {
  for (const char c : text) {
    if (c != '"' && c != '\\' && static_cast<unsigned char>(c) >= ' ') {
      out += c;
    } else if (const size_t letter = kJsonEscapedCharacters.find(c); letter != std::string_view::npos) {
      out += {'\\', kJsonEscapeLetters[letter]};
    } else {
      out += fmt::format("\\u{:04X}", int{c});
    }
  }
}

}  // namespace

std::string_view JsonCursor::TakeLiteral() {
  const auto ends_token = [](char c) { return IsJsonPunctuation(c) || IsBlank(c) || c == '"'; };
  const std::string_view token(next_, std::find_if(next_, end_, ends_token));
  if (!IsJsonNumber(token) && token != "true" && token != "false" && token != "null") Fail("a value");
  MoveTo(token.end());
  return token;
}

// As in Flink, a string may hold raw tabs and the like.
JsonCursor::String JsonCursor::TakeString() {
  const char* const first = next_ + 1;
  bool has_escapes = false;
  for (const char* at = first;;) {
    at = is_utf8_ ? FindQuoteOrBackslash(at, end_) : FindEndOfPlainText(at, end_);
    if (at >= end_) throw BadRecord("malformed JSON: a string is not closed");
    if (*at == '"') {
      MoveTo(at + 1);
      return {{first, at}, has_escapes};
    }
    if (*at == '\\') {
      has_escapes = true;
      at += 2;
    } else if (is_utf8_ = IsUtf8({begin_, end_}); !is_utf8_) {
      throw BadRecord("{}", kNotUtf8);
    }
  }
}

JsonCursor::String JsonCursor::TakeKey() {
  if (Peek() != '"') Fail("a key in double quotes");
  const String key = TakeString();
  if (!Take(':')) Fail("':'");
  return key;
}

std::string_view JsonCursor::ReplaceEscapes(std::string_view string) {
  unescaped_.clear();
  while (true) {
    const size_t backslash = string.find('\\');
    unescaped_ += string.substr(0, backslash);
    if (backslash == std::string_view::npos) return unescaped_;
    string.remove_prefix(backslash);
    const size_t size = AppendUnescaped(string, unescaped_);
    if (size == 0) FailAt(&string.front(), R"(an escape such as \\, \n or \u00e9)");
    string.remove_prefix(size);
  }
}

void JsonCursor::SkipValue(int depth) {
  const char opener = Peek();
  if (opener != '{' && opener != '[') {
    opener == '"' ? Unescape(TakeString()) : TakeLiteral();
    return;
  }
  if (depth >= kMaxJsonDepth) throw BadRecord("JSON may be nested at most {} levels deep", kMaxJsonDepth);
  const char closer = opener == '{' ? '}' : ']';
  for (bool first = true; NextItem(first, closer); first = false) {
    if (opener == '{') Unescape(TakeKey());
    SkipValue(depth + 1);
  }
}

std::string JsonCursor::TakeCompactValue(int depth) {
  const char* const start = next_;
  SkipValue(depth);
  const char* const end = next_;
  std::string compact;
  for (MoveTo(start); next_ != end;) {
    if (const char first = Peek(); first == '"') {
      compact += '"';
      AppendWithNeededEscapes(Unescape(TakeString()), compact);
      compact += '"';
    } else if (IsJsonPunctuation(first)) {
      compact += first;
      Take(first);
    } else {
      compact += TakeLiteral();
    }
  }
  return compact;
}

void JsonCursor::Fail(std::string_view expected) const {
  if (done()) throw BadRecord("malformed JSON: the record ends where {} should follow", expected);
  FailAt(next_, expected);
}

void JsonCursor::FailAt(const char* place, std::string_view expected) const {
  if (!IsUtf8({begin_, end_})) throw BadRecord("{}", kNotUtf8);
  const std::string_view before(begin_, place);
  const std::string_view after(place, end_);
  const auto line = std::ranges::count(before, '\n') + 1;
  const auto character = std::ranges::count_if(before.substr(before.rfind('\n') + 1),
                                               [](char byte) { return (byte & 0xC0) != 0x80; }) +
                         1;
  throw BadRecord("malformed JSON at character {}{}: expected {}, not {}", character,
                  line == 1 ? "" : fmt::format(" of the record's line {}", line), expected,
                  Quoted(after.substr(0, after.find('\n'))));
}

}  // namespace millrace
