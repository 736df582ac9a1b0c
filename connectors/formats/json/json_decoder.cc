#include "connectors/formats/json/json_decoder.h"

#include "connectors/formats/json/json_layout.h"

namespace millrace {

FileLayout JsonDecoder::StartFile(std::string_view head) { return JsonFileLayout(head); }

Decoded JsonDecoder::Decode(const RecordBlock& block) {
  Decoded out;
  out.row_ends.reserve(block.records.size());
  rows_.Start(block.records.size(), block.buffer);
  for (const std::string_view record : block.records) {
    const size_t first_row = rows_.size();
    try {
      JsonCursor in(record);
      ReadRecord(in, out);
    } catch (const Error& malformed) {
      rows_.DropRowsFrom(first_row);
      out.Report(malformed.what());
    }
    out.row_ends.push_back(rows_.size());
  }
  out.batch = rows_.Finish();
  return out;
}

void JsonDecoder::ReadRecord(JsonCursor& in, Decoded& out) {
  while (!in.done()) {
    if (in.Peek() == '[') {
      for (bool first = true; in.NextElement(first); first = false) ReadObject(in, out);
    } else {
      ReadObject(in, out);
    }
  }
}

void JsonDecoder::ReadObject(JsonCursor& in, Decoded& out) {
  if (in.Peek() == '{') {
    reader_.ReadRow(in, rows_.AddRow(), out);
  } else if (!options_.skip_null_records || !in.TakeNull()) {
    in.Fail("an object");
  }
}

}  // namespace millrace
