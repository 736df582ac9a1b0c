// The quick ways through JSON, held against the plain one and against another parser.
#include <array>
#include <random>

#include <nlohmann/json.hpp>

#include "connectors/formats/json/json_decoder.h"
#include "tests/support/batches.h"
#include "tests/support/catch.h"

namespace millrace {
namespace {

// Stands before each ',' and '}' of a made-up record. A blank in its place keeps a value off the quick path.
constexpr char kValueEnd = '\1';

class RecordMaker {
 public:
  static Type RowType() {
    const std::vector<Field> scalars = {
        {"n", Type::BigInt()},        {"small", Type(TypeId::kSmallInt)},
        {"text", Type::String()},     {"a key of more than sixteen bytes", Type::Double()},
        {"time", Type::Timestamp(3)}, {"second", Type::Timestamp(0)}};
    std::vector<Field> fields = scalars;
    fields.push_back({"inner", Type::Row(scalars)});
    return Type::Row(std::move(fields));
  }

  std::string Object(bool is_outer = true) {
    std::string text = "{";
    const auto add = [&](std::string_view key, const std::string& usual) {
      if (Below(12) == 0) return;
      text += fmt::format("{}\"{}\":{}{}{}", text.size() > 1 ? "," : "", key, Below(20) == 0 ? " " : "",
                          Below(8) == 0 ? AnyValue() : usual, kValueEnd);
    };
    add("n", Digits(1 + Below(20)));
    add("small", Digits(1 + Below(5)));
    add("text", Text());
    add("unread", AnyValue());
    add(Below(10) == 0 ? "a key of more than sixteen bytez" : "a key of more than sixteen bytes", Digits(3));
    add("time", Time());
    add("second", Time());
    if (is_outer) add("inner", Object(false));
    return text + "}";
  }

  // Changes, drops or cuts off a byte or so.
  std::string Damaged(std::string text) {
    constexpr std::string_view kBytes = "\"\\{}[],: 01-.enul\xC3\xA9";
    const size_t at = 1 + Below(text.size() - 1);
    if (Below(5) == 0) return text.substr(0, at);
    return text.replace(at, Below(2), Below(2), kBytes[Below(kBytes.size())]);
  }

 private:
  size_t Below(size_t bound) { return random_() % bound; }

  std::string Digits(size_t count) {
    std::string text(1, static_cast<char>(count == 1 ? '0' + Below(10) : '1' + Below(9)));
    while (text.size() < count) text += static_cast<char>('0' + Below(10));
    return text;
  }

  std::string Text() {
    constexpr std::array kOddities = {"\\\"", "\\\\", "\\n", "\\u00e9", "é", "中", ",", ":"};
    std::string text = "\"";
    for (size_t size = Below(100); size > 0; --size) text += Below(80) == 0 ? kOddities[Below(8)] : "x";
    return text + '"';
  }

  std::string Time() {
    constexpr std::array kMinutes = {"2024-02-29 23:59", "2024-02-29T23:58", "1969-12-31 00:00",
                                     "2023-02-29 23:59"};
    constexpr std::array kEnds = {"", ".5", ".123456", "Z", ".12Z", ".1x3"};
    return fmt::format("\"{}:{:02}{}\"", kMinutes[Below(4) == 0 ? Below(4) : 0], Below(62),
                       Below(3) == 0 ? kEnds[Below(6)] : fmt::format(".{:03}", Below(1000)));
  }

  std::string AnyValue() {
    constexpr std::array kOthers = {"null", "null",     "true",        "-7", "1.50",
                                    "2e1",  "[1,null]", R"({"a":[]})", "{}"};
    if (Below(2) == 0) return kOthers[Below(kOthers.size())];
    return Below(2) == 0 ? Text() : Digits(1 + Below(18));
  }

  std::mt19937 random_{1};
};

std::string WithValueEnds(std::string record, bool as_blanks) {
  std::ranges::replace(record, kValueEnd, as_blanks ? ' ' : kValueEnd);
  std::erase(record, kValueEnd);
  return record;
}

// Its rows, and then what is wrong with it. The padding looks like more of a record, to mislead.
Rows DecodeOneRecord(JsonDecoder& decoder, const std::string& record, std::string_view padding) {
  const auto buffer = std::make_shared<std::string>(record);
  while (buffer->size() < record.size() + RecordBlock::kPadding) *buffer += padding;
  const std::array records = {std::string_view(*buffer).substr(0, record.size())};
  const Decoded decoded = decoder.Decode({records, buffer});
  Rows rows = RowsOf(decoded.batch);
  for (const Decoded::Problem& problem : decoded.problems) rows.push_back(problem.reason);
  return rows;
}

TEST_CASE("JSON that is read the quick way gives what the plain way gives") {
  RecordMaker maker;
  JsonDecoder practised(RecordMaker::RowType(), {});
  size_t faultless = 0;
  for (int round = 0; round < 3000; ++round) {
    const std::string record = maker.Object();
    CAPTURE(record);
    JsonDecoder fresh(RecordMaker::RowType(), {});
    const Rows expected = DecodeOneRecord(fresh, WithValueEnds(record, /*as_blanks=*/true), " ");
    REQUIRE(DecodeOneRecord(practised, WithValueEnds(record, /*as_blanks=*/false), "1\"}") == expected);
    faultless += expected.size() == 1 ? 1 : 0;
  }
  CHECK(faultless > 100);
}

TEST_CASE("damaged JSON gives a row exactly if another parser accepts it") {
  RecordMaker maker;
  JsonDecoder decoder(RecordMaker::RowType(), {});
  const std::array paddings = {"\"}", "}", "1}", "l}", ",\"n\":1"};
  size_t accepted = 0;
  for (size_t round = 0; round < 6000; ++round) {
    const std::string record = maker.Damaged(WithValueEnds(maker.Object(), /*as_blanks=*/false));
    const Rows rows = DecodeOneRecord(decoder, record, paddings[round % paddings.size()]);
    const bool has_row = rows.at(0).find('|') != std::string::npos;
    bool is_json = true;
    try {
      std::ignore = nlohmann::json::parse(record);
    } catch (const nlohmann::json::out_of_range&) {
      continue;  // It stops at a number too large for a double, and so gives no verdict.
    } catch (const nlohmann::json::parse_error&) {
      is_json = false;
    }
    CAPTURE(record, rows);
    REQUIRE(has_row == is_json);
    accepted += is_json ? 1 : 0;
  }
  CHECK(accepted > 1000);
  CHECK(accepted < 5000);
}

}  // namespace
}  // namespace millrace
