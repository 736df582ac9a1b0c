#pragma once

#include <string>
#include <string_view>

#include "connectors/formats/text.h"

namespace millrace {

// The deepest nesting of objects and arrays in a record.
inline constexpr int kMaxJsonDepth = 1000;

// Walks the tokens of one record, and never beyond it. What is malformed throws BadRecord.
//
// It takes the place of simdjson's On-Demand reader, which neither checks the values that it skips nor keeps
// a cut-off line from running into the next.
class JsonCursor {
 public:
  // What is between a string's quotes. It is valid UTF-8, but its escapes are checked only by Unescape.
  struct String {
    std::string_view raw;
    bool has_escapes = false;
  };

  // `record` is padded as those of a RecordBlock are.
  explicit JsonCursor(std::string_view record) : begin_(record.data()), end_(begin_ + record.size()) {
    MoveTo(begin_);
  }

  // The start of the next token.
  const char* position() const { return next_; }
  const char* end() const { return end_; }
  bool done() const { return next_ == end_; }
  char Peek() const { return done() ? '\0' : *next_; }
  // To a place between two tokens.
  void MoveTo(const char* position) {
    while (position != end_ && IsBlank(*position)) ++position;
    next_ = position;
  }

  bool Take(char punctuation) {
    if (Peek() != punctuation) return false;
    MoveTo(next_ + 1);
    return true;
  }
  bool TakeNull() { return Peek() == 'n' && TakeLiteral() == "null"; }
  // Takes a number, true, false or null.
  std::string_view TakeLiteral();
  // Takes the string that Peek() showed.
  String TakeString();
  // Valid until the next call.
  std::string_view Unescape(String string) {
    return string.has_escapes ? ReplaceEscapes(string.raw) : string.raw;
  }

  // An object is read with `for (bool first = true; NextMember(first); first = false)`, each round taking a
  // key and a value. An array is read likewise. The first call is at the opening bracket.
  bool NextMember(bool first) { return NextItem(first, '}'); }
  bool NextElement(bool first) { return NextItem(first, ']'); }
  // Takes a key and its colon.
  String TakeKey();

  // Checks a value that lies within `depth` objects and arrays.
  void SkipValue(int depth);
  // Takes a value and returns it without blanks or needless escapes.
  std::string TakeCompactValue(int depth);

  [[noreturn]] void Fail(std::string_view expected) const;

 private:
  bool NextItem(bool first, char closer) {
    if (first) {
      MoveTo(next_ + 1);
      return !Take(closer);
    }
    if (Take(closer)) return false;
    if (!Take(',')) Fail(closer == '}' ? "',' or '}'" : "',' or ']'");
    return true;
  }
  std::string_view ReplaceEscapes(std::string_view string);
  [[noreturn]] void FailAt(const char* place, std::string_view expected) const;

  const char* begin_;
  const char* end_;
  const char* next_ = nullptr;
  bool is_utf8_ = false;  // Checked at the first byte beyond ASCII.
  std::string unescaped_;
};

}  // namespace millrace
