#include <map>
#include <numeric>
#include <random>
#include <set>

#include "runtime/env/strand.h"
#include "runtime/state/state_file.h"
#include "runtime/state/timer_queue.h"
#include "tests/support/catch.h"
#include "tests/support/test_state.h"

namespace millrace {
namespace {

constexpr uint32_t kStateTestGroups = 4;

// Few hashes, so that probes collide and wrap around.
StateKey CollidingKey(const std::string& bytes) {
  const uint32_t sum =
      std::accumulate(bytes.begin(), bytes.end(), 0U, [](uint32_t a, char b) { return a * 7 + b; });
  return {sum % kStateTestGroups, UINT32_MAX - sum % 97 * 3, bytes};
}

std::vector<StateKey> CollidingKeys(const std::set<std::string>& names) {
  std::vector<StateKey> keys;
  keys.reserve(names.size());
  for (const std::string& name : names) keys.push_back(CollidingKey(name));
  return keys;
}

// One operator's state, which `open` asks for its table.
template <typename Table>
class StateRig {
 public:
  using Open = Table& (KeyedState::*)(std::string_view, std::string_view);

  explicit StateRig(Open open, size_t budget = kAmpleBudget) : open_(open), budget_(MakeTestBudget(budget)) {
    Restore({});
  }

  void Restore(std::vector<StateBackend::Saved> saved, std::string_view schema = "text") {
    state = nullptr;
    state =
        std::make_unique<StateBackend>(kStateTestGroups, *budget_, storage.NewJournal(), std::move(saved));
    table = &std::invoke(open_, *state, "t", schema);
    state->FinishRestore();
  }
  StateBackend::Saved Save() { return storage.Save(*state); }
  // What may happen between two calls of an operator.
  void Pause(std::mt19937& random) {
    state->Trim();
    if (random() % 3 == 0) Save();
    if (random() % 40 == 0) Restore({Save()});
  }
  size_t BytesOf(const std::vector<std::string>& paths) {
    size_t bytes = 0;
    for (const std::string& path : paths) bytes += storage.files.Stat(path)->size;
    return bytes;
  }

 private:
  Open open_;
  std::shared_ptr<StateBudget> budget_;

 public:
  TestStorage storage;
  std::unique_ptr<StateBackend> state;
  Table* table = nullptr;
};

// Gives the keys from `first` to `last` a value of 100 times `letter`, or with 0 erases them.
void FillNumberedKeys(StateRig<ValueTable>& rig, uint32_t first, uint32_t last, char letter) {
  for (uint32_t number = first; number <= last; ++number) {
    const StateKey key{number % kStateTestGroups, number * 2654435761U, RawBytes(number)};
    rig.table->Resolve({&key, 1});
    letter == 0 ? rig.table->Erase(0) : static_cast<void>(std::fill_n(rig.table->Write(0, 100), 100, letter));
    rig.state->Trim();
  }
}

TEST_CASE("a value table behaves as a map through spills, checkpoints and restores", "[state]") {
  std::mt19937 random(2);
  StateRig<ValueTable> rig(&KeyedState::Values, GENERATE(size_t{0}, size_t{50'000}, kAmpleBudget));
  std::map<std::string, std::string> model;
  for (int round = 0; round < 400; ++round) {
    rig.Pause(random);
    std::set<std::string> names;
    while (names.size() < 40) names.insert(std::to_string(random() % 500));
    rig.table->Resolve(CollidingKeys(names));
    rig.state->Trim();  // Handles outlast it.
    const uint32_t percent_erased = round / 50 % 2 == 0 ? 20 : 98;
    std::map<std::string, std::string> expected;
    std::map<std::string, std::string> found;
    for (StateHandle handle = 0; const std::string& name : names) {
      if (model.contains(name)) expected[name] = model[name];
      if (rig.table->Contains(handle)) found[name] = rig.table->Get(handle);
      if (random() % 100 < percent_erased) {
        rig.table->Erase(handle);
        model.erase(name);
      } else if (random() % 4 > 0) {
        model[name] = std::string(random() % 3 * 150, static_cast<char>('a' + round % 26));
        std::ranges::copy(model[name], rig.table->Write(handle, model[name].size()));
      }
      ++handle;
    }
    REQUIRE(found == expected);
    REQUIRE(rig.table->empty() == model.empty());
  }
}

TEST_CASE("memory stays within the budget, and that of erased keys is given back", "[state]") {
  const size_t budget = GENERATE(size_t{200'000}, kAmpleBudget);
  StateRig<ValueTable> rig(&KeyedState::Values, budget);
  FillNumberedKeys(rig, 1, 20'000, 'x');
  CHECK(rig.table->ByteSize() == 20'000 * 116);
  CHECK(rig.table->AllocatedBytes() < std::min(budget, rig.table->ByteSize() * 3 / 2));
  FillNumberedKeys(rig, 11, 20'000, 0);
  CHECK(rig.table->AllocatedBytes() < 8000);
}

TEST_CASE("a checkpoint writes what has changed, and its files stay few and small", "[state]") {
  StateRig<ValueTable> rig(&KeyedState::Values, GENERATE(size_t{100'000}, kAmpleBudget));
  FillNumberedKeys(rig, 1, 10'000, 'a');
  const std::vector<std::string> base = rig.Save().paths;
  CHECK(rig.Save().paths == base);
  for (uint32_t round = 0; round < 400; ++round) {
    FillNumberedKeys(rig, 1 + round % 100 * 100, 100 + round % 100 * 100, 'b');
    const std::vector<std::string> paths = rig.Save().paths;
    REQUIRE(rig.BytesOf({paths.back()}) < 12'500);
    REQUIRE(paths.size() <= 13);
    REQUIRE(rig.BytesOf(paths) < 4 * rig.BytesOf(base));
  }
  FillNumberedKeys(rig, 1, 10'000, 0);
  CHECK(rig.Save().paths.empty());
}

TEST_CASE("state that only grows is written once, and state that is overwritten leaves one file", "[state]") {
  StateRig<ValueTable> rig(&KeyedState::Values);
  FillNumberedKeys(rig, 1, 1000, 'a');
  rig.Save();
  FillNumberedKeys(rig, 1001, 4000, 'a');
  const std::vector<std::string> grown = rig.Save().paths;
  CHECK(grown.size() == 2);
  CHECK(rig.BytesOf(grown) < rig.table->ByteSize() + 1000);
  FillNumberedKeys(rig, 1, 3000, 'b');
  CHECK(rig.Save().paths.size() == 1);
}

TEST_CASE("a checkpoint of large state is copied only as fast as storage takes it", "[state]") {
  constexpr size_t kGroupBytes = 17 << 20;
  StateRig<ValueTable> rig(&KeyedState::Values);
  std::vector<StateKey> keys;
  for (const std::string_view name : {"a", "b", "c", "d"})
    keys.push_back({static_cast<uint32_t>(keys.size()), 0, name});
  rig.table->Resolve(keys);
  for (StateHandle key = 0; key < keys.size(); ++key)
    std::memset(rig.table->Write(key, kGroupBytes), keys[key].bytes[0], kGroupBytes);

  StateBackend::Saved saved{.schemas = rig.state->schemas(), .key_groups = {0, 1, 2, 3}};
  rig.state->Checkpoint([&](const auto& files) { saved.paths = {files.at(0).path}; });
  rig.state->Trim();
  CHECK(rig.table->changed_bytes() / kGroupBytes == 2);
  rig.storage.RunIo();
  CHECK(rig.state->congested());  // The operator must not yet change what is left to copy.
  CHECK(saved.paths.empty());
  for (; rig.state->congested(); rig.storage.RunIo()) rig.state->Trim();

  rig.Restore({saved});
  rig.table->Resolve(keys);
  for (StateHandle key = 0; key < keys.size(); ++key)
    CHECK((rig.table->Get(key) == std::string(kGroupBytes, keys[key].bytes[0])));
}

using SortedModel = std::map<std::string, std::string>;

bool SeeksAlike(const SortedMap& map, const SortedModel& model, const std::string& sub_key) {
  SortedMap::Cursor forward = map.AtOrAfter(sub_key);
  auto after = model.lower_bound(sub_key);
  for (int step = 0; step < 30 && after != model.end(); ++step, ++after, forward.Next()) {
    if (!forward.valid() || forward.sub_key() != after->first || forward.value() != after->second)
      return false;
  }
  SortedMap::Cursor back = map.AtOrBefore(sub_key);
  auto before = std::make_reverse_iterator(model.upper_bound(sub_key));
  for (int step = 0; step < 30 && before != model.rend(); ++step, ++before, back.Previous()) {
    if (!back.valid() || back.sub_key() != before->first) return false;
  }
  return forward.valid() == (after != model.end()) && back.valid() == (before != model.rend()) &&
         map.size() == model.size() && map.Find(sub_key).has_value() == model.contains(sub_key) &&
         (model.empty() ||
          (map.FirstSubKey() == model.begin()->first && map.LastSubKey() == model.rbegin()->first));
}

TEST_CASE("a sorted table behaves as a map of maps, over many levels", "[state]") {
  std::mt19937 random(3);
  StateRig<SortedTable> rig(&KeyedState::Sorted, GENERATE(size_t{0}, kAmpleBudget));
  const std::set<std::string> names = {"", "a", "b"};
  std::vector<SortedModel> models(names.size());
  for (int round = 0; round < 240; ++round) {
    rig.Pause(random);
    rig.table->Resolve(CollidingKeys(names));
    bool alike = true;
    for (int step = 0; step < 100; ++step) {
      const StateHandle handle = random() % names.size();
      SortedModel& model = models[handle];
      // Long sub-keys make a deep tree.
      const std::string sub_key = std::string(handle * handle * 200, 'k') + std::to_string(random() % 900);
      if (round % 80 < 45) {
        const size_t size = random() % 50 == 0 ? 3000 : random() % 3 * 20;
        rig.table->Put(handle, sub_key,
                       model[sub_key] = std::string(size, static_cast<char>('a' + step % 26)));
      } else if (!model.empty()) {
        const auto victim =
            model.upper_bound(sub_key) == model.end() ? model.begin() : model.upper_bound(sub_key);
        rig.table->Erase(handle, victim->first);
        model.erase(victim);
      }
      alike = alike && SeeksAlike(rig.table->Get(handle), model, sub_key);
    }
    REQUIRE(alike);
    if (round != 200) continue;
    for (StateHandle handle = 0; handle < names.size(); ++handle) rig.table->Clear(handle);
    models.assign(names.size(), {});
    REQUIRE(rig.state->empty());
  }
}

TEST_CASE("large entries that come in order are each stored and checkpointed once", "[state]") {
  StateRig<SortedTable> rig(&KeyedState::Sorted);
  const std::set<std::string> names = {"a"};
  SortedModel model;
  rig.table->Resolve(CollidingKeys(names));
  for (int entry = 0; entry < 300; ++entry) {
    const std::string sub_key = fmt::format("{:03}", entry);
    rig.table->Put(0, sub_key, model[sub_key] = std::string(10'000, static_cast<char>('a' + entry % 26)));
    if (entry > 5) REQUIRE(rig.BytesOf({rig.Save().paths.back()}) < (entry == 6 ? 80'000 : 15'000));
  }
  for (const char* sub_key : {"", "000", "1505", "299", "3"})
    CHECK(SeeksAlike(rig.table->Get(0), model, sub_key));
}

TEST_CASE("timers fire by time and in pieces, wherever they are kept", "[state]") {
  std::mt19937 random(4);
  StateRig<TimerQueue> rig(&KeyedState::Timers, GENERATE(size_t{0}, kAmpleBudget));
  std::multiset<std::pair<int64_t, std::string>> model;
  for (int64_t now = -100; now < 200; ++now) {
    rig.Pause(random);
    for (int added = 0; added < 40 && now < 100; ++added) {
      const int64_t time = now + static_cast<int64_t>(random() % 60);
      rig.table->Add(time,
                     CollidingKey(model.emplace(time, fmt::format("{}/{}", time, random() % 9))->second));
    }
    const std::span<const StateKey> due = rig.table->PopDue(now, 35);
    bool in_order = true;
    for (const StateKey& key : due) {
      const auto found = model.find({model.begin()->first, std::string(key.bytes)});
      in_order = in_order && found != model.end() && found->first <= now;
      if (found != model.end()) model.erase(found);
    }
    REQUIRE(in_order);
    REQUIRE(rig.table->HasDue(now) == (!model.empty() && model.begin()->first <= now));
    REQUIRE((due.size() == 35 || !rig.table->HasDue(now)));
  }
  CHECK(rig.state->empty());
}

TEST_CASE("timers of one time and key group keep their order across checkpoints", "[state]") {
  StateRig<TimerQueue> rig(&KeyedState::Timers);
  std::string fired;
  for (const char* name : {"d", "b", "c", "a"}) {
    rig.Restore({rig.Save()});
    rig.table->Add(5, {1, 0, name});
  }
  for (const StateKey& key : rig.table->PopDue(5, 9)) fired += key.bytes;
  CHECK(fired == "dbca");
}

TEST_CASE("work that owns its strand is freed when the executor drops it", "[state]") {
  std::weak_ptr<Strand> watched;
  {
    TestStorage executor;
    const auto strand = std::make_shared<Strand>(executor);
    watched = strand;
    for (int posted = 0; posted < 2; ++posted) strand->Post([strand] {});
  }
  CHECK(watched.expired());
}

TEST_CASE("saved state that is damaged or does not fit is refused", "[state]") {
  StateRig<ValueTable> rig(&KeyedState::Values);
  FillNumberedKeys(rig, 1, 2, 'x');
  const StateBackend::Saved saved = rig.Save();
  CHECK_NOTHROW(VerifyStateFile(rig.storage.files, saved.paths.at(0)));
  const std::string file = rig.storage.files.ReadAll(saved.paths.at(0));
  CHECK_THROWS_WITH(
      rig.Restore({saved}, "numbers"),
      "the saved state holds text, but the job now needs numbers; undo the change or start afresh");
  const auto restore = [&](const std::string& content) {
    rig.storage.files.Put(saved.paths[0], content);
    rig.Restore({saved});
  };
  for (size_t at = 0; at < file.size(); ++at) {
    std::string flipped = file;
    flipped[at] ^= 4;
    for (const std::string& damaged : {flipped, file.substr(0, at)}) {
      CHECK_THROWS_AS(restore(damaged), Error);
      CHECK_THROWS_WITH(VerifyStateFile(rig.storage.files, saved.paths[0]),
                        ContainsSubstring(saved.paths[0]));
    }
  }
  CHECK_THROWS_WITH(restore("hello"), "/state/0-0: the file is not a Millrace state file");
  CHECK_THROWS_WITH(restore(std::string(file).replace(30, 1, "y")),
                    "/state/0-0: the state file is damaged: its checksum does not match");
  CHECK_THROWS_WITH(restore(std::string(file).replace(8, 1, "\2")),
                    "/state/0-0: the state file has format 2, but this version of Millrace reads format 1");
}

}  // namespace
}  // namespace millrace
