#include "connectors/formats/json/json_value_reader.h"

#include <optional>

#include "connectors/formats/text_value.h"
#include "runtime/base/message_text.h"
#include "runtime/data/decimal.h"
#include "runtime/data/scalar_text.h"

namespace millrace {
namespace {

bool EndsJsonMember(const char* place, const char* end) {
  return place < end && (*place == ',' || *place == '}');
}

// JSON has one kind of number, so 1e3 and 1000.000 are integers too.
bool SetWholeJsonNumber(std::string_view number, ColumnFiller& column, size_t row) {
  constexpr int32_t kScale = 19;
  const auto scaled = ParseDecimal(number, Type::kMaxDecimalPrecision, kScale);
  if (!scaled || *scaled % PowerOfTen(kScale) != 0) return false;
  const Int128 value = *scaled / PowerOfTen(kScale);
  if (value < column.type().min_integer() || value > column.type().max_integer()) return false;
  column.Set<int64_t>(row, static_cast<int64_t>(value));
  return true;
}

}  // namespace

JsonValueReader::JsonValueReader(ColumnFiller& column, std::string path, int depth,
                                 bool fail_on_missing_field)
    : column_(column), depth_(depth), fail_on_missing_field_(fail_on_missing_field), path_(std::move(path)) {
  const Type& type = column.type();
  if (type.is_integer()) {
    kind_ = Kind::kInteger;
    max_integer_ = type.max_integer();
  } else if (type.is_text()) {
    kind_ = Kind::kText;
  } else if (type.id() == TypeId::kTimestamp && type.layout() == Layout::kInt64 && type.precision() >= 3) {
    kind_ = Kind::kTimestampInMicros;
  } else if (type.id() == TypeId::kRow) {
    kind_ = Kind::kRow;
    for (size_t i = 0; i < type.fields().size(); ++i) {
      const std::string& name = type.fields()[i].name;
      AddChild(column.child(i), path_.empty() ? name : path_ + "." + name);
      keys_[name].reader = children_.back().get();
    }
  } else if (type.id() == TypeId::kArray) {
    kind_ = Kind::kArray;
    AddChild(column.child(0), path_ + "[]");
  } else if (type.is_nested()) {
    kind_ = Kind::kMap;
    if (!column.child(0).child(0).type().is_text()) {
      throw Invalid("column {} is {}, but the keys of a JSON object are STRING", Quoted(path_),
                    type.ToString());
    }
    AddChild(column.child(0).child(1), path_ + "[]");
  }
}

void JsonValueReader::AddChild(ColumnFiller& column, std::string path) {
  children_.push_back(
      std::make_unique<JsonValueReader>(column, std::move(path), depth_ + 1, fail_on_missing_field_));
}

[[gnu::always_inline]] inline bool JsonValueReader::SetPlainText(std::string_view text, size_t row) {
  if (kind_ == Kind::kText) {
    column_.SetString(row, text);
    return true;
  }
  if (kind_ != Kind::kTimestampInMicros) return SetParsedText(text, column_, row);
  if (const std::optional<int64_t> time = recent_minute_.Read(text)) {
    column_.Set<int64_t>(row, *time);
    return true;
  }
  if (!SetParsedText(text, column_, row)) return false;
  recent_minute_.Remember(text, column_.Get<int64_t>(row));
  return true;
}

[[gnu::always_inline]] inline const char* JsonValueReader::TryReadPlain(JsonValueReader* reader,
                                                                        const char* value, const char* end,
                                                                        size_t row) {
  if (*value == '"') {
    const char* const stop = FindEndOfPlainText(value + 1, end);
    if (!EndsJsonMember(stop + 1, end) || *stop != '"') return nullptr;
    return reader == nullptr || reader->SetPlainText({value + 1, stop}, row) ? stop + 1 : nullptr;
  }
  if (constexpr std::string_view kNull = "null"; std::string_view(value, kNull.size()) == kNull) {
    if (!EndsJsonMember(value + kNull.size(), end)) return nullptr;
    if (reader != nullptr) reader->column_.SetNull(row);
    return value + kNull.size();
  }
  const LeadingDigits digits(value);
  if (!digits.is_number() || !EndsJsonMember(value + digits.count(), end)) return nullptr;
  if (reader != nullptr) {
    const int64_t number = digits.value();
    if (reader->kind_ != Kind::kInteger || number > reader->max_integer_) return nullptr;
    reader->column_.Set<int64_t>(row, number);
  }
  return value + digits.count();
}

void JsonValueReader::Read(JsonCursor& in, size_t row, Decoded& out) {
  if (in.TakeNull()) return column_.SetNull(row);
  const char first = in.Peek();
  if (kind_ == Kind::kRow && first == '{') return ReadRow(in, row, out);
  if (kind_ == Kind::kArray && first == '[') return ReadArray(in, row, out);
  if (kind_ == Kind::kMap && first == '{') return ReadMap(in, row, out);
  ReadScalar(in, row, out);
}

void JsonValueReader::ReadScalar(JsonCursor& in, size_t row, Decoded& out) {
  const char first = in.Peek();
  if (first == '"') {
    const JsonCursor::String string = in.TakeString();
    std::string_view text = in.Unescape(string);
    if (string.has_escapes && kind_ == Kind::kText) text = column_.Keep(text);
    if (!SetFromText(text, column_, row)) Refuse(text, row, out);
  } else if (first == '{' || first == '[') {
    const std::string compact = in.TakeCompactValue(depth_);
    if (kind_ != Kind::kText) return Refuse(compact, row, out);
    column_.SetString(row, column_.Keep(compact));
  } else {
    const std::string_view literal = in.TakeLiteral();
    if (!column_.type().is_binary() && SetFromText(literal, column_, row)) return;
    if (kind_ != Kind::kInteger || !SetWholeJsonNumber(literal, column_, row)) Refuse(literal, row, out);
  }
}

void JsonValueReader::ReadRow(JsonCursor& in, size_t row, Decoded& out) {
  column_.SetStruct(row);
  // While all goes as expected the cursor stays behind, and `at` can stay in a register.
  const char* at = in.position();
  const char* const end = in.end();
  for (Key* key = &before_first_key_;;) {
    if (key->next_pattern.Begins(at, end)) {
      at += key->next_pattern.size();
    } else {
      in.MoveTo(at);
      if (!in.NextMember(key == &before_first_key_)) break;
      LearnNextKey(in, at, *key);
      at = in.position();
    }
    key = key->next;
    if (const char* after = TryReadPlain(key->reader, at, end, row)) {
      at = after;
    } else {
      in.MoveTo(at);
      key->reader != nullptr ? key->reader->Read(in, row, out) : in.SkipValue(depth_ + 1);
      at = in.position();
    }
  }
  if (fail_on_missing_field_) CheckAllFieldsGiven(row, out);
}

void JsonValueReader::LearnNextKey(JsonCursor& in, const char* separator, Key& previous) {
  // Objects that use data as keys must not make the reader grow.
  constexpr size_t kMostUnwantedKeys = 1000;
  constexpr size_t kLongestUnwantedKey = 256;
  const std::string_view name = in.Unescape(in.TakeKey());
  if (const auto known = keys_.find(absl::string_view(name.data(), name.size())); known != keys_.end()) {
    previous.next = &known->second;
  } else if (keys_.size() < children_.size() + kMostUnwantedKeys && name.size() <= kLongestUnwantedKey) {
    previous.next = &keys_[std::string(name)];
  } else {
    previous.next = &any_other_key_;
  }
  previous.next_pattern.Assign({separator, in.position()});
}

void JsonValueReader::CheckAllFieldsGiven(size_t row, Decoded& out) const {
  for (const auto& field : children_) {
    if (field->column_.IsGiven(row)) continue;
    out.Report(fmt::format("column {} is missing, which 'json.fail-on-missing-field' forbids",
                           Quoted(field->path_)));
  }
}

void JsonValueReader::ReadArray(JsonCursor& in, size_t row, Decoded& out) {
  ColumnFiller& elements = column_.child(0);
  const size_t offset = elements.size();
  for (bool first = true; in.NextElement(first); first = false)
    children_[0]->Read(in, elements.AddRow(), out);
  column_.SetList(row, offset);
}

void JsonValueReader::ReadMap(JsonCursor& in, size_t row, Decoded& out) {
  ColumnFiller& entries = column_.child(0);
  ColumnFiller& keys = entries.child(0);
  const size_t offset = entries.size();
  map_entries_.clear();
  for (bool first = true; in.NextMember(first); first = false) {
    const JsonCursor::String string = in.TakeKey();
    const std::string_view key = string.has_escapes ? keys.Keep(in.Unescape(string)) : string.raw;
    const auto [entry, is_new] = map_entries_.try_emplace(key, entries.size());
    if (is_new) keys.SetString(entries.AddStruct(), key);
    children_[0]->Read(in, entry->second, out);
  }
  column_.SetList(row, offset);
}

void JsonValueReader::Refuse(std::string_view text, size_t row, Decoded& out) {
  column_.SetUnreadable(row);
  if (out.has_room_for_reason()) out.Report(DescribeBadValue(path_, column_.type(), text));
}

}  // namespace millrace
