// What works on many bytes at once, held against loops over single ones.
#include <algorithm>
#include <random>

#include "runtime/data/byte_run.h"
#include "runtime/data/column.h"
#include "tests/support/catch.h"

namespace millrace {
namespace {

// It has no byte to spare, so that a sanitizer sees any read beyond it.
std::vector<char> RandomBytes(size_t size, std::mt19937& random) {
  constexpr std::string_view kBytes("\0\1\2a/\x7F\x80\xBF\xC0\xFF", 10);
  std::vector<char> bytes(size);
  for (char& byte : bytes) byte = kBytes[random() % kBytes.size()];
  return bytes;
}

TEST_CASE("a scan finds just the bytes that a loop finds, in text of any length") {
  std::mt19937 random(1);
  for (size_t round = 0; round < 1400; ++round) {
    const std::vector<char> bytes = RandomBytes(round % 70, random);
    const std::string_view text(bytes.data(), bytes.size());
    std::vector<size_t> expected;
    for (size_t at = 0; at < text.size(); ++at) {
      if (text[at] == '\0') expected.push_back(at);
    }
    std::vector<size_t> found;
    ScanBytes(
        text, [](const ByteRun& run) { return run.Equal('\0'); },
        [&](size_t offset, uint32_t bits) {
          for (; bits != 0; bits &= bits - 1) found.push_back(offset + std::countr_zero(bits));
          return true;
        });
    REQUIRE(found == expected);
    const size_t continuations = std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) == 0x80; });
    REQUIRE(CountBytesBetween(text, INT8_MIN, -65) == continuations);
  }
}

TEST_CASE("a string of any length comes back from a column, and equals only its like") {
  std::mt19937 random(2);
  for (size_t size = 0; size < 40; ++size) {
    std::vector<char> bytes = RandomBytes(size, random);
    const std::string text(bytes.begin(), bytes.end());
    Column column(Type::String());
    column.AppendString({bytes.data(), size});
    std::ranges::fill(bytes, 'z');
    CHECK(column.StringAt(0) == text);
    CHECK(column.values<StringView>()[0] == StringView(text));
    for (size_t at = 0; at < size; ++at) {
      const std::string other = std::string(text).replace(at, 1, "z");
      REQUIRE(StringView(other) != StringView(text));
    }
  }
}

}  // namespace
}  // namespace millrace
