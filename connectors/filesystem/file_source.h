#pragma once

#include <memory>
#include <vector>

#include "connectors/connector.h"

namespace millrace {

// The options that only reading has.
std::vector<OptionSpec> FileSourceOptions();
// What METADATA columns can read, by key.
std::vector<Field> FileMetadata();

// Sizes that change the speed and never the rows.
struct FileSourceTuning {
  size_t chunk_bytes = size_t{256} << 10;  // With its columns, it stays in a core's L2 cache.
  uint64_t smallest_cut_bytes = uint64_t{8} << 20;
};

std::unique_ptr<Source> MakeFileSource(const TableSpec& table, const std::vector<ScanColumn>& columns);
std::unique_ptr<Source> MakeTunedFileSource(const TableSpec& table, const std::vector<ScanColumn>& columns,
                                            FileSourceTuning tuning);

}  // namespace millrace
