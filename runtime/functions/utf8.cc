#include "runtime/functions/utf8.h"

#include <algorithm>
#include <array>

#include <unicode/bytestream.h>
#include <unicode/casemap.h>
#include <unicode/utf8.h>

#include "runtime/base/error.h"

namespace millrace::utf8 {
namespace {

constexpr char32_t kReplacementCharacter = 0xFFFD;

// Negative for malformed bytes, which are removed too.
UChar32 DecodeFirst(std::string_view& text) {
  size_t size = 0;
  UChar32 character = 0;
  U8_NEXT(text, size, text.size(), character);  // NOLINT(bugprone-inc-dec-in-conditions): ICU's macro.
  text.remove_prefix(size);
  return character;
}

using UnicodeCaseMap = void (*)(const char*, uint32_t, icu::StringPiece, icu::ByteSink&, icu::Edits*,
                                UErrorCode&);

// `first` is the lowest of the 26 ASCII letters that change.
void AppendInOtherCase(std::string_view text, char first, UnicodeCaseMap map, std::string& out) {
  if (IsAscii(text)) {
    const size_t start = out.size();
    out += text;
    std::ranges::transform(text, out.data() + start, [first](char c) {
      return static_cast<char>(static_cast<uint8_t>(c - first) < 26 ? c ^ 0x20 : c);
    });
    return;
  }
  icu::StringByteSink<std::string> sink(&out);
  UErrorCode status = U_ZERO_ERROR;
  map("", 0, {text.data(), static_cast<int32_t>(text.size())}, sink, nullptr, status);
  MILLRACE_CHECK(U_SUCCESS(status));
}

}  // namespace

std::string_view Prefix(std::string_view text, size_t count) {
  if (count >= text.size()) return text;
  size_t end = 0;
  for (; end < text.size(); ++end) {
    if (StartsCharacter(text[end]) && count-- == 0) break;
  }
  return text.substr(0, end);
}

std::string_view Suffix(std::string_view text, size_t count) {
  size_t begin = text.size();
  while (begin > 0 && count > 0) {
    if (StartsCharacter(text[--begin])) --count;
  }
  return text.substr(begin);
}

char32_t TakeFirst(std::string_view& text) {
  const UChar32 character = DecodeFirst(text);
  return character < 0 ? kReplacementCharacter : character;
}

void Append(char32_t character, std::string& out) {
  std::array<char, U8_MAX_LENGTH> bytes;
  size_t size = 0;
  U8_APPEND_UNSAFE(bytes, size, character);
  out.append(bytes.data(), size);
}

bool IsAscii(std::string_view bytes) { return CountBytesBetween(bytes, INT8_MIN, -1) == 0; }

bool IsValid(std::string_view bytes) {
  if (IsAscii(bytes)) return true;
  while (!bytes.empty()) {
    if (DecodeFirst(bytes) < 0) return false;
  }
  return true;
}

void AppendRepaired(std::string_view bytes, std::string& out) {
  while (!bytes.empty()) Append(TakeFirst(bytes), out);
}

void AppendUpper(std::string_view text, std::string& out) {
  AppendInOtherCase(text, 'a', icu::CaseMap::utf8ToUpper, out);
}

void AppendLower(std::string_view text, std::string& out) {
  AppendInOtherCase(text, 'A', icu::CaseMap::utf8ToLower, out);
}

}  // namespace millrace::utf8
