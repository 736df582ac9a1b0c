#pragma once

#include "connectors/formats/column_filler.h"
#include "connectors/formats/decoder.h"
#include "connectors/formats/json/json_value_reader.h"

namespace millrace {

struct JsonDecoderOptions {
  bool ignore_errors = false;
  bool fail_on_missing_field = false;
  bool skip_null_records = false;  // Whether a record that is just `null` is passed over, or is an error.
};

// A record holds objects, or arrays of them; each object is a row.
class JsonDecoder final : public Decoder {
 public:
  JsonDecoder(const Type& row_type, JsonDecoderOptions options)
      : options_(options), rows_(row_type), reader_(rows_, "", 0, options.fail_on_missing_field) {}

  FileLayout StartFile(std::string_view head) override;
  bool ignores_errors() const override { return options_.ignore_errors; }
  Decoded Decode(const RecordBlock& block) override;

  // Still knows which fields the rows of the last block had.
  const ColumnFiller& rows() const { return rows_; }

 private:
  void ReadRecord(JsonCursor& in, Decoded& out);
  void ReadObject(JsonCursor& in, Decoded& out);

  JsonDecoderOptions options_;
  ColumnFiller rows_;
  JsonValueReader reader_;
};

}  // namespace millrace
