#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/data/byte_run.h"

// SQL counts text in characters, which here are Unicode code points.
namespace millrace::utf8 {

constexpr bool StartsCharacter(char byte) { return (static_cast<uint8_t>(byte) & 0xC0) != 0x80; }

// The bytes from 0x80 to 0xBF continue a character.
inline size_t Length(std::string_view text) { return text.size() - CountBytesBetween(text, INT8_MIN, -65); }

// The first or last `count` characters, or all if there are fewer.
std::string_view Prefix(std::string_view text, size_t count);
std::string_view Suffix(std::string_view text, size_t count);

// Removes the first character of a text that is not empty.
char32_t TakeFirst(std::string_view& text);
void Append(char32_t character, std::string& out);

bool IsAscii(std::string_view bytes);
bool IsValid(std::string_view bytes);
// Puts U+FFFD for what is malformed.
void AppendRepaired(std::string_view bytes, std::string& out);

// By the full rules of Unicode, as in Java, so the length may change.
void AppendUpper(std::string_view text, std::string& out);
void AppendLower(std::string_view text, std::string& out);

}  // namespace millrace::utf8
