#include "runtime/exchange/exchange_writer.h"

#include <algorithm>
#include <numeric>

namespace millrace {
namespace {

// Wide rows fill a batch by their size before they do by their number.
constexpr size_t kExchangeBatchBytes = size_t{512} << 10;
constexpr int64_t kMillisInAllChannels = 100;
// Rows gather in the channel of a consumer that is slower than the others.
constexpr int64_t kMillisInOneChannel = 200;

Throttle ThrottleForChannels(int64_t millis, size_t channels, const OperatorContext& context) {
  return {millis, channels * kChannelCredits * context.batch_rows, context.evaluation.clock->SteadyNanos()};
}

// One batch travels while another is worked on.
size_t RowsInThrottledBatch(size_t limit) { return (limit + 1) / 2; }

}  // namespace

ExchangeWriter::ExchangeWriter(ChannelHub& hub, const std::vector<ChannelId>& channels,
                               std::unique_ptr<Partitioner> partitioner, const Type& row_type,
                               const OperatorContext& context)
    : hub_(hub),
      partitioner_(std::move(partitioner)),
      context_(context),
      all_channels_(ThrottleForChannels(kMillisInAllChannels, channels.size(), context)),
      rows_by_channel_(channels.size()) {
  channels_.reserve(channels.size());
  for (const ChannelId id : channels) {
    channels_.push_back({.id = id,
                         .throttle = ThrottleForChannels(kMillisInOneChannel, 1, context),
                         .forming = BatchBuilder(row_type)});
    hub.AddProducer(
        id, [credits = channels_.back().credits, wanted = wants_credit_, wake = context.wake](bool was_idle) {
          if (!was_idle) credits->was_busy = true;
          ++credits->count;
          if (wanted->exchange(false)) wake();
        });
  }
}

Progress ExchangeWriter::Process(size_t /*port*/, Batch batch, Output& out) {
  if (!partitioner_) {
    for (Channel& channel : channels_) {
      channel.ready.emplace_back(batch);
      Seal(channel);
    }
    return Resume(out);
  }
  if (!partitioner_->takes_rows()) return Progress::kDone;
  partitioner_->Route(batch, rows_by_channel_);
  const size_t row_bytes = batch.ByteSize() / batch.size;
  for (size_t index = 0; index < channels_.size(); ++index) {
    Channel& channel = channels_[index];
    std::vector<uint32_t>& rows = rows_by_channel_[index];
    if (rows.empty()) continue;
    const size_t full = std::min(context_.batch_rows, RowsInThrottledBatch(LimitOf(channel)));
    const auto is_full = [&](size_t size, size_t bytes) {
      return size >= full || bytes >= kExchangeBatchBytes;
    };
    // Input that is already partitioned by the key goes on without a copy, unless its batches are small.
    if (rows.size() == batch.size && channel.forming.size() == 0 &&
        is_full(4 * batch.size, 4 * batch.size * row_bytes)) {
      channel.ready.emplace_back(batch);
      Seal(channel);
    } else {
      channel.forming.Append(batch, rows);
      channel.forming_bytes += rows.size() * row_bytes;
      if (is_full(channel.forming.size(), channel.forming_bytes)) Seal(channel);
    }
    rows.clear();
  }
  if (Partitioner::Partials* partials = partitioner_->partials()) AddPartials(*partials);
  return Resume(out);
}

// A partial row stands for many, so it is not kept waiting for a full batch of them.
void ExchangeWriter::AddPartials(Partitioner::Partials& partials) {
  constexpr size_t kMostFormingPartials = 256;
  for (size_t index = 0; index < channels_.size(); ++index) {
    Channel& channel = channels_[index];
    if (!channel.partials) channel.partials.emplace(partials.type);
    std::vector<uint32_t>& rows = partials.rows_by_channel[index];
    if (!rows.empty()) channel.partials->Append(partials.batch, rows);
    rows.clear();
    const size_t full =
        partials.must_leave ? 1 : std::min(kMostFormingPartials, RowsInThrottledBatch(LimitOf(channel)));
    if (channel.partials->size() >= full) Seal(channel);
  }
  partials.batch = {};
  partials.must_leave = false;
}

// Where batches are re-formed, the watermark waits for the channel's next one, which it would cut short.
// Elsewhere it keeps its place among the rows, so that a row that is late here is late downstream too.
Progress ExchangeWriter::AdvanceTo(Watermark watermark, Output& out) {
  watermark_ = watermark;
  if (partitioner_) {
    partitioner_->AdvanceTo(watermark);
    Partitioner::Partials* partials = partitioner_->partials();
    if (partials == nullptr || !partials->must_leave) return Progress::kDone;
    AddPartials(*partials);
    return Resume(out);
  }
  for (Channel& channel : channels_) Seal(channel);
  return Resume(out);
}

Progress ExchangeWriter::Flush(Output& out) {
  // Consumers that get no rows need not be woken for the time. A barrier brings it along.
  if (partitioner_ && !partitioner_->takes_rows() && watermark_ != kEndOfTime) return Progress::kDone;
  // Telling every channel at every flush would grow with the square of the parallelism, so channels without
  // rows get at most a thousand watermarks a second between them. The alarm leads to another flush.
  const int64_t now = context_.evaluation.clock->WallMillis();
  const auto pause = static_cast<int64_t>(channels_.size());
  const bool tells_all = watermark_ == kEndOfTime || std::abs(now - told_all_ms_) >= pause;
  if (tells_all) told_all_ms_ = now;
  for (Channel& channel : channels_) {
    if (tells_all || channel.forming_rows() > 0) Seal(channel);
    if (channel.watermark != watermark_) context_.set_alarm(told_all_ms_ + pause);
  }
  return Resume(out);
}

size_t ExchangeWriter::LimitOf(const Channel& channel) const {
  return std::min(channel.throttle.limit(), all_channels_.limit());
}

void ExchangeWriter::Seal(Channel& channel) const {
  if (channel.forming.size() > 0) channel.ready.emplace_back(channel.forming.Finish());
  if (channel.partials && channel.partials->size() > 0)
    channel.ready.emplace_back(channel.partials->Finish());
  channel.forming_bytes = 0;
  if (std::exchange(channel.watermark, watermark_) != watermark_) channel.ready.emplace_back(watermark_);
}

Progress ExchangeWriter::Resume(Output& /*out*/) {
  *wants_credit_ = true;  // Before it looks, so that it misses none.
  CollectCredits();
  blocked_ = false;
  for (Channel& channel : channels_) {
    while (!channel.ready.empty() && SendNext(channel)) {
    }
    blocked_ = blocked_ || !channel.ready.empty();
  }
  if (blocked_) return Progress::kBlocked;
  *wants_credit_ = false;
  return Progress::kDone;
}

// When both ends have waited for each other, the time went to the network or to other tasks' turns.
void ExchangeWriter::CollectCredits() {
  const int64_t now = context_.evaluation.clock->SteadyNanos();
  size_t all_rows = 0;
  bool all_excused = blocked_;
  for (Channel& channel : channels_) {
    size_t rows = 0;
    for (size_t count = channel.credits->count.exchange(0); count > 0; --count) {
      rows += channel.in_flight.front();
      channel.in_flight.pop_front();
    }
    const bool was_busy = rows > 0 && channel.credits->was_busy.exchange(false);
    channel.throttle.Leave(rows, now, blocked_ && rows > 0 && !was_busy ? INT64_MAX : 0);
    all_rows += rows;
    all_excused = all_excused && !was_busy;
  }
  all_channels_.Leave(all_rows, now, all_excused ? INT64_MAX : 0);
}

bool ExchangeWriter::SendNext(Channel& channel) {
  if (const auto* batch = std::get_if<Batch>(&channel.ready.front())) {
    if (channel.in_flight.size() == kChannelCredits || !channel.throttle.has_room() ||
        !all_channels_.has_room())
      return false;
    const size_t limit = LimitOf(channel);
    const size_t left = batch->size - channel.sent_rows;
    const size_t rows = left <= limit ? left : RowsInThrottledBatch(limit);
    channel.in_flight.push_back(rows);
    channel.throttle.Enter(rows);
    all_channels_.Enter(rows);
    if (rows < batch->size) {
      std::vector<uint32_t> piece(rows);
      std::iota(piece.begin(), piece.end(), channel.sent_rows);
      hub_.Send(channel.id, batch->Take(piece));
      channel.sent_rows = (channel.sent_rows + rows) % batch->size;
      if (channel.sent_rows == 0) channel.ready.pop_front();
      return true;
    }
  }
  hub_.Send(channel.id, std::move(channel.ready.front()));
  channel.ready.pop_front();
  return true;
}

void ExchangeWriter::SendWatermark() {
  for (Channel& channel : channels_) {
    MILLRACE_CHECK(channel.ready.empty() && channel.forming_rows() == 0);
    if (std::exchange(channel.watermark, watermark_) != watermark_) hub_.Send(channel.id, watermark_);
  }
}

void ExchangeWriter::SendBarrier(Barrier barrier) {
  SendWatermark();  // All consumers must store the same one, since a rescale mixes their state.
  for (const Channel& channel : channels_) hub_.Send(channel.id, barrier);
}

}  // namespace millrace
