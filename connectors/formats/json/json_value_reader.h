#pragma once

#include <memory>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include "connectors/formats/column_filler.h"
#include "connectors/formats/decoder.h"
#include "connectors/formats/json/json_cursor.h"
#include "connectors/formats/json/plain_json.h"
#include "connectors/formats/recent_minute.h"

namespace millrace {

// Reads the JSON values of one column, or of one field or element at any depth in it.
class JsonValueReader {
 public:
  // `path` names the column in messages. Throws Invalid for a type that JSON cannot hold.
  JsonValueReader(ColumnFiller& column, std::string path, int depth, bool fail_on_missing_field);

  // Takes one value. One of the wrong type is reported to `out` and gives NULL; malformed JSON throws.
  void Read(JsonCursor& in, size_t row, Decoded& out);
  // The same for a ROW, at its '{'.
  void ReadRow(JsonCursor& in, size_t row, Decoded& out);

 private:
  enum class Kind { kInteger, kText, kTimestampInMicros, kOtherScalar, kRow, kArray, kMap };

  // A key of a ROW's objects. Producers seldom change their order of keys, so each remembers the one that
  // came after it last time, and most keys are recognised by one comparison.
  struct Key {
    JsonValueReader* reader = nullptr;  // Null if no column wants it.
    JsonKeyPattern next_pattern;
    Key* next = nullptr;
  };

  void AddChild(ColumnFiller& column, std::string path);
  // Takes the commonest values of a member, and no others: null, a short run of digits, or ASCII text without
  // escapes. Returns the ',' or '}' after it, or else null. Without a reader it only checks the value.
  static const char* TryReadPlain(JsonValueReader* reader, const char* value, const char* end, size_t row);
  bool SetPlainText(std::string_view text, size_t row);
  void ReadScalar(JsonCursor& in, size_t row, Decoded& out);
  // Takes the key after `previous` the slow way, and remembers it.
  void LearnNextKey(JsonCursor& in, const char* separator, Key& previous);
  void CheckAllFieldsGiven(size_t row, Decoded& out) const;
  void ReadArray(JsonCursor& in, size_t row, Decoded& out);
  void ReadMap(JsonCursor& in, size_t row, Decoded& out);
  void Refuse(std::string_view text, size_t row, Decoded& out);

  ColumnFiller& column_;
  Kind kind_ = Kind::kOtherScalar;
  int64_t max_integer_ = 0;
  RecentMinute recent_minute_;
  int depth_;
  bool fail_on_missing_field_;
  std::string path_;
  std::vector<std::unique_ptr<JsonValueReader>> children_;
  Key before_first_key_;
  Key any_other_key_;  // Stands for all that come after `keys_` is full.
  absl::node_hash_map<std::string, Key> keys_;
  absl::flat_hash_map<std::string_view, size_t> map_entries_;
};

}  // namespace millrace
