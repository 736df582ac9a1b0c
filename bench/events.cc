// Writes seeded auction-site events as JSON lines, in the Nexmark benchmark's schema and mix:
// of every 50 events, 1 is a person, 3 are auctions and 46 are bids; recent items are hot.
// Usage: events COUNT FILES FOLDER [SEED]. Event i goes to file i % FILES, so each is in time order.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <fstream>
#include <random>
#include <string>
#include <vector>

namespace {

constexpr int64_t kStartMillis = 1'767'254'100'000;  // 2026-01-01 07:55:00 UTC
constexpr int64_t kEventsPerMilli = 10;
constexpr int64_t kFirstId = 1000;

std::mt19937_64 rng;

int64_t Below(int64_t bound) { return static_cast<int64_t>(rng() % bound); }

std::string Letters(int64_t length) {
  std::string text(length, ' ');
  for (char& c : text) c = static_cast<char>('a' + Below(26));
  return text;
}

std::string Timestamp(int64_t millis) {
  const std::time_t seconds = millis / 1000;
  std::array<char, 32> text{};
  const size_t n = std::strftime(text.data(), text.size(), "%F %T", std::gmtime(&seconds));
  std::snprintf(&text[n], text.size() - n, ".%03d", static_cast<int>(millis % 1000));
  return text.data();
}

int64_t Price() { return std::llround(100 * std::pow(10.0, Below(6'000'000) / 1e6)); }

// Picks among the `window` newest of `count` ids, or the current hot id `hot_percent` of the time.
int64_t RecentId(int64_t count, int64_t window, int hot_percent) {
  if (Below(100) < hot_percent) return kFirstId + (count - 1) / 100 * 100;
  return kFirstId + count - 1 - Below(std::min(count, window));
}

void WritePerson(std::ostream& out, int64_t id, int64_t now) {
  static constexpr std::array kStates = {"AZ", "CA", "ID", "OR", "WA", "WY"};
  static constexpr std::array kCities = {"Tucson", "Fresno", "Nampa", "Salem", "Tacoma", "Casper"};
  const int64_t place = Below(kStates.size());
  out << R"({"event_type":0,"person":{"id":)" << id << R"(,"name":")" << Letters(5) << ' ' << Letters(6)
      << R"(","emailAddress":")" << Letters(7) << R"(@example.com","creditCard":")" << Letters(19)
      << R"(","city":")" << kCities[place] << R"(","state":")" << kStates[place] << R"(","dateTime":")"
      << Timestamp(now) << R"(","extra":")" << Letters(100 + Below(50)) << R"("},"auction":null,"bid":null})";
}

void WriteAuction(std::ostream& out, int64_t id, int64_t people, int64_t now) {
  const int64_t opening = Price();
  out << R"({"event_type":1,"person":null,"auction":{"id":)" << id << R"(,"itemName":")"
      << Letters(3 + Below(17)) << R"(","description":")" << Letters(3 + Below(97)) << R"(","initialBid":)"
      << opening << R"(,"reserve":)" << opening + Price() << R"(,"dateTime":")" << Timestamp(now)
      << R"(","expires":")" << Timestamp(now + 1 + Below(334)) << R"(","seller":)"
      << RecentId(people, 1000, 75) << R"(,"category":)" << 10 + Below(5) << R"(,"extra":")"
      << Letters(320 + Below(140)) << R"("},"bid":null})";
}

void WriteBid(std::ostream& out, int64_t people, int64_t auctions, int64_t now) {
  static constexpr std::array kHotChannels = {"Apple", "Google", "Facebook", "Baidu"};
  const bool hot = Below(2) == 0;
  const std::string number = std::to_string(Below(10'000));
  out << R"({"event_type":2,"person":null,"auction":null,"bid":{"auction":)" << RecentId(auctions, 100, 50)
      << R"(,"bidder":)" << RecentId(people, 1000, 75) << R"(,"price":)" << Price() << R"(,"channel":")"
      << (hot ? kHotChannels[Below(4)] : "channel-" + number) << R"(","url":"https://shop.example/)"
      << Letters(4) << '/' << Letters(4) << '/' << Letters(4) << "/item.htm?query=1"
      << (!hot && Below(10) > 0 ? "&channel_id=" + number : "") << R"(","dateTime":")" << Timestamp(now)
      << R"(","extra":")" << Letters(55 + Below(27)) << R"("}})";
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 4) return std::fputs("usage: events COUNT FILES FOLDER [SEED]\n", stderr), 2;
  rng.seed(argc > 4 ? std::stoull(argv[4]) : 1);
  std::vector<std::ofstream> files;
  for (int i = 0; i < std::stoi(argv[2]); ++i) {
    files.emplace_back(std::string(argv[3]) + "/events-" + std::to_string(i) + ".jsonl");
  }
  int64_t people = 0;
  int64_t auctions = 0;
  for (int64_t i = 0, count = std::stoll(argv[1]); i < count; ++i) {
    std::ofstream& out = files[i % files.size()];
    const int64_t now = kStartMillis + i / kEventsPerMilli;
    if (i % 50 == 0) {
      WritePerson(out, kFirstId + people++, now);
    } else if (i % 50 < 4) {
      WriteAuction(out, kFirstId + auctions++, people, now);
    } else {
      WriteBid(out, people, auctions, now);
    }
    out << '\n';
  }
  return std::ranges::all_of(files, [](auto& f) { return f.flush().good(); }) ? 0 : 1;
}
