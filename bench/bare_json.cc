// The yardstick for decoding: a simdjson loop over the fields that q0 reads, with one thread for each file.
// The files are in memory before the clock starts, times stay text, and nothing is stored.
// Usage: bare_json FILE... Prints the seconds, the events and a checksum.
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <future>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <simdjson.h>

namespace {

constexpr size_t kWindowBytes = 256 << 10;

struct Totals {
  uint64_t events = 0;
  uint64_t checksum = 0;  // Keeps the compiler from dropping any field.
};

simdjson::padded_string ReadFile(const char* path) {
  simdjson::padded_string text(std::filesystem::file_size(path));
  if (!std::ifstream(path).read(text.data(), static_cast<std::streamsize>(text.size())))
    throw std::runtime_error(std::string("cannot read ") + path);
  return text;
}

size_t TextSize(simdjson::ondemand::object& object, std::string_view field) {
  return std::string_view(object.find_field(field)).size();
}

Totals ReadEvents(const simdjson::padded_string& text) {
  Totals totals;
  simdjson::ondemand::parser parser;
  simdjson::ondemand::document_stream events = parser.iterate_many(text, kWindowBytes);
  for (auto event : events) {
    ++totals.events;
    simdjson::ondemand::object fields = event.get_object();
    const int64_t type = fields.find_field("event_type");
    simdjson::ondemand::object body = fields.find_field(type == 0 ? "person" : type == 1 ? "auction" : "bid");
    if (type == 2) {
      for (const std::string_view number : {"auction", "bidder", "price"})
        totals.checksum += int64_t(body.find_field(number));
    }
    totals.checksum += TextSize(body, "dateTime");
    if (type == 2) totals.checksum += TextSize(body, "extra");
  }
  return totals;
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<simdjson::padded_string> files;
  for (int i = 1; i < argc; ++i) files.push_back(ReadFile(argv[i]));

  const auto start = std::chrono::steady_clock::now();
  std::vector<std::future<Totals>> readers;
  readers.reserve(files.size());
  for (const auto& file : files)
    readers.push_back(std::async(std::launch::async, ReadEvents, std::cref(file)));
  Totals all;
  for (auto& reader : readers) {
    const Totals totals = reader.get();
    all = {all.events + totals.events, all.checksum + totals.checksum};
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  std::printf("%f %lu %lu\n", elapsed.count(), all.events, all.checksum);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
